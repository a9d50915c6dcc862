# Installs the Python package, and the native files of a wheel.

# For the system's Python, with a link to the installed library's folder.
set(package lib/python3/dist-packages/cody)
install(DIRECTORY ../python/cody/ DESTINATION ${package} COMPONENT python
  PATTERN __pycache__ EXCLUDE)
file(RELATIVE_PATH library ${CMAKE_INSTALL_PREFIX}/${package} ${CMAKE_INSTALL_FULL_LIBDIR})
install(CODE "file(CREATE_LINK [[${library}]]
  \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${package}/lib\" SYMBOLIC)" COMPONENT python)

# A wheel's package is a prefix of its own, which setup.py fills. A wheel can hold no links.
set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
set(programs cody gpushimd)
add_custom_target(wheel-files)
if(CODY_CLOUD)
  list(APPEND programs cody-broker cody-cloud)
  add_dependencies(wheel-files cody-image)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/cody/image/ DESTINATION share/cody/image
    ${in_wheel})
endif()
add_dependencies(wheel-files cody-shared ${programs})
install(TARGETS ${programs} DESTINATION bin ${in_wheel})
install(FILES $<TARGET_FILE:cody-shared> DESTINATION lib RENAME $<TARGET_SONAME_FILE_NAME:cody-shared>
  ${in_wheel})
