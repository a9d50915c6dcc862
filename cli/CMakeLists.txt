file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
cody_use(cjson libcjson)
cody_use(json_c json-c)
# Objects, since no symbol leads to a command's file. A test links them again.
add_library(cody-commands OBJECT ${sources})
target_link_libraries(cody-commands PUBLIC cody-lib cody-base cody-proto cody-workload cody-gpu m
  cody-daemon cody-host cody-net cody-record cody-tee PkgConfig::cjson PkgConfig::json_c)
add_executable(cody)
target_link_libraries(cody PRIVATE cody-commands)

include(GNUInstallDirs)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_PREFIX}/bin ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(opencl.c PROPERTIES
  COMPILE_DEFINITIONS CODY_INSTALLED_LIBRARIES="${libraries}")
