# A caller of the system's ICD loader, and of nothing of cody's. test_opencl_driver.py runs it.
cody_use(cmocka cmocka)
cody_use(opencl OpenCL)
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(opencl-api ${sources})
target_link_libraries(opencl-api PRIVATE PkgConfig::opencl PkgConfig::cmocka Threads::Threads)
set_target_properties(opencl-api PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
