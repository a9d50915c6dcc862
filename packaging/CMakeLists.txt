# What `cmake --install` puts where, in one component for each Debian package (docs/install.md).
# The programs find each other, and the guest image, by their places below the prefix.
include(GNUInstallDirs)

set(components client shared opencl library python)
install(TARGETS cody gpushimd DESTINATION bin COMPONENT client)
install(FILES cody.bash DESTINATION share/bash-completion/completions RENAME cody COMPONENT client)
install(FILES cody.bash DESTINATION share/bash-completion/completions RENAME gpushimd
  COMPONENT client)
install(FILES ../deploy/gpushimd.service DESTINATION lib/systemd/system COMPONENT client)
install(FILES ../deploy/gpushimd.sysusers DESTINATION lib/sysusers.d RENAME gpushimd.conf
  COMPONENT client)
install(FILES ../deploy/70-cody.rules DESTINATION lib/udev/rules.d COMPONENT client)
install(DIRECTORY ../docs DESTINATION share/doc/cody COMPONENT client)

set(reference ${PROJECT_SOURCE_DIR}/docs/commands.md)
add_custom_command(OUTPUT man1/cody.1.gz DEPENDS man.awk ${reference}
  COMMAND ${CMAKE_COMMAND} -E rm -rf man1
  COMMAND ${CMAKE_COMMAND} -E make_directory man1
  COMMAND awk -v version=${PROJECT_VERSION} -v folder=man1 -f ${CMAKE_CURRENT_SOURCE_DIR}/man.awk
          ${reference}
  COMMAND gzip -9nr man1 VERBATIM)
add_custom_target(man-pages ALL DEPENDS man1/cody.1.gz)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 DESTINATION share/man COMPONENT client)

# Not in /etc/OpenCL/vendors, where programs that never asked for cody would send it their source.
install(TARGETS cody-opencl LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT opencl)

# Apart from the client, since GLES brings Mesa and its LLVM.
if(TARGET cody-runner)
  list(APPEND components runner)
  install(TARGETS cody-runner DESTINATION bin COMPONENT runner)
endif()
if(TARGET cody-runner-opencl)
  install(TARGETS cody-runner-opencl DESTINATION bin COMPONENT runner)
endif()

if(CODY_CLOUD)
  list(APPEND components cloud)
  install(TARGETS cody-cloud DESTINATION bin COMPONENT cloud)
  install(FILES ../deploy/cody-cloud.service DESTINATION lib/systemd/system COMPONENT cloud)
  install(DIRECTORY ../deploy DESTINATION share/doc/cody USE_SOURCE_PERMISSIONS COMPONENT cloud)
  install(CODE "set(links [[${PROJECT_BINARY_DIR}/share/cody]])"
    SCRIPT images.cmake COMPONENT cloud)

  list(APPEND components broker)
  install(TARGETS cody-broker DESTINATION bin COMPONENT broker)
  install(FILES ../deploy/cody-broker.service DESTINATION lib/systemd/system COMPONENT broker)
  install(FILES ../deploy/broker.conf DESTINATION share/doc/cody-broker COMPONENT broker)
endif()

include(library.cmake)
include(python.cmake)
include(debian.cmake)
