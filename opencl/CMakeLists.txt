# libcody-opencl.so: an OpenCL driver for the ICD loader, on cody.h alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
find_package(Threads REQUIRED)
add_library(cody-opencl MODULE ${sources})
target_link_libraries(cody-opencl PRIVATE cody::cody Threads::Threads)
# -Bsymbolic, since the loader exports the same names. nodelete, since objects outlive a dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cody-opencl PRIVATE LINKER:--version-script=${exports},-Bsymbolic,-z,nodelete)
set_target_properties(cody-opencl PROPERTIES LINK_DEPENDS ${exports}
  BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
