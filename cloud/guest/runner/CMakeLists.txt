add_library(cody-runner-host OBJECT host.c llvmpipe.c)
target_link_libraries(cody-runner-host PUBLIC cody-base cody-proto)
target_link_options(cody-runner-host INTERFACE
  LINKER:--export-dynamic-symbol=LLVMBuildStore,--export-dynamic-symbol=cody_llvmpipe_overrun)

cody_use(egl egl)
cody_use(gles glesv2)
add_executable(cody-runner glsl.c runner.c)
target_link_libraries(cody-runner PRIVATE cody-runner-host PkgConfig::egl PkgConfig::gles)

if(NOT CMAKE_CROSSCOMPILING)
  cody_use(opencl OpenCL)
  add_executable(cody-runner-opencl opencl.c opencl_arguments.c opencl_build.c
    opencl_describe.c)
  target_link_libraries(cody-runner-opencl PRIVATE cody-runner-host PkgConfig::opencl)
endif()
