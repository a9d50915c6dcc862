add_executable(tokenise tokenise.c)
target_link_libraries(tokenise PRIVATE cody-workload)
set_target_properties(tokenise PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

cody_test(sampler SOURCES sampler.c LIBS cody-host m)
