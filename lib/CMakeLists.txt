# cody.h's implementation: cody-lib is an archive, for the command; cody-shared is libcody.so.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/shared\\.c$")
add_library(cody-lib STATIC ${sources})
target_include_directories(cody-lib PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cody-lib PRIVATE cody-workload cody-tee m)
target_link_options(cody-lib INTERFACE LINKER:--wrap=free) # see unwind.c

# The version script lists what the header declares.
set(header ${PROJECT_SOURCE_DIR}/include/cody.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REGEX MATCHALL "cody_[a-z_]+\\(" functions "${text}")
list(REMOVE_DUPLICATES functions)
string(REPLACE "(" "" functions "${functions}")
set(script ${CMAKE_CURRENT_BINARY_DIR}/libcody.map)
file(CONFIGURE OUTPUT ${script} CONTENT "{ global: @functions@; local: *; };\n" @ONLY)

include(GNUInstallDirs)
file(RELATIVE_PATH programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_PREFIX}/bin)
add_library(cody-shared SHARED shared.c)
add_library(cody::cody ALIAS cody-shared)
target_compile_definitions(cody-shared PRIVATE CODY_INSTALLED_PROGRAMS="${programs}")
target_include_directories(cody-shared PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(cody-shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,cody-lib>)
target_link_options(cody-shared PRIVATE LINKER:--version-script=${script},--gc-sections)
set_target_properties(cody-shared PROPERTIES OUTPUT_NAME cody EXPORT_NAME cody
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${script}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
