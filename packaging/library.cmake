# Installs the libraries: libcody.so, and the archives and headers that two targets lead to.
include(CMakePackageConfigHelpers)

# needed_by(TARGET LIST): appends TARGET and all that it links, each after those that use it.
function(needed_by target list)
  list(REMOVE_ITEM ${list} ${target})
  list(APPEND ${list} ${target})
  if(TARGET ${target} AND NOT target MATCHES "::")
    get_property(libraries TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    string(REGEX REPLACE "\\$<LINK_ONLY:([^>]*)>" "\\1" libraries "${libraries}")
    list(FILTER libraries EXCLUDE REGEX "^::@") # marks a call from another folder
    foreach(library ${libraries})
      needed_by(${library} ${list})
    endforeach()
  endif()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# install_header(FILE): with the headers that it includes.
function(install_header header)
  if(header IN_LIST installed_headers)
    return()
  endif()
  list(APPEND installed_headers ${header})
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES ../${header} DESTINATION include/cody/${folder} COMPONENT library)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../${header})
  file(STRINGS ../${header} lines REGEX "^#include \"")
  list(TRANSFORM lines REPLACE "^#include \"([^\"]*)\".*" "\\1")
  foreach(included ${lines})
    install_header(${included})
  endforeach()
  set(installed_headers ${installed_headers} PARENT_SCOPE)
endfunction()

# install_pkg_config(NAME TARGET DESCRIPTION): also sets `archives` and `dependencies`.
function(install_pkg_config name target description)
  needed_by(${target} needed)
  set(archives "")
  set(dependencies "")
  foreach(library ${needed})
    if(library MATCHES "^PkgConfig::(.*)")
      get_target_property(package ${library} CODY_PACKAGE)
      string(APPEND requires " ${package}")
      string(APPEND dependencies "cody_find(${CMAKE_MATCH_1} ${package})\n")
    elseif(library STREQUAL "Threads::Threads")
      string(APPEND flags " -pthread")
    else()
      if(TARGET ${library})
        list(APPEND archives ${library})
      endif()
      if(NOT library STREQUAL "cody-process")
        string(APPEND flags " -l${library}")
      endif()
    endif()
  endforeach()
  file(RELATIVE_PATH up ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" up ${up})
  configure_file(cody.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
    COMPONENT library)
  return(PROPAGATE archives dependencies)
endfunction()

foreach(header client/replay/replay.h client/replay/exec.h client/host/describe.h
    client/host/model.h client/gpu/gpu.h client/daemon/call.h proto/core/weights.h proto/core/padded.h
    proto/core/family.h proto/net/credentials.h base/file.h)
  install_header(${header})
endforeach()

install_pkg_config(cody-replay cody-replay "Replays signed recordings on a Mali or V3D GPU; freestanding")
# One name serves cody.h and the archives' headers. A program gets only what it uses of either.
set(shared " -L\${prefix}/${CMAKE_INSTALL_LIBDIR} -Wl,--push-state,--as-needed -lcody -Wl,--pop-state")
install_pkg_config(cody cody-process "Runs models on a Mali or V3D GPU that has no GPU stack")

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/cody)
install(TARGETS ${archives} EXPORT cody DESTINATION ${CMAKE_INSTALL_LIBDIR}/cody COMPONENT library)
install(TARGETS cody-shared EXPORT cody
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT shared NAMELINK_COMPONENT library)
install(FILES ../include/cody.h DESTINATION include COMPONENT library)
install(EXPORT cody NAMESPACE cody:: FILE cody-targets.cmake DESTINATION ${package}
  COMPONENT library)
configure_file(cody-config.cmake.in cody-config.cmake @ONLY)
write_basic_package_version_file(cody-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cody-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/cody-config-version.cmake DESTINATION ${package} COMPONENT library)
install(DIRECTORY ../examples/library/ DESTINATION share/doc/libcody-dev/example COMPONENT library)
install(DIRECTORY ../examples/session/ DESTINATION share/doc/libcody-dev/session COMPONENT library
  PATTERN __pycache__ EXCLUDE)
