cody_test(plan SOURCES plan.c LIBS cody-base cody-proto)
cody_test(plan-opencl SOURCES plan_opencl.c LIBS cody-workload)
cody_test(stream SOURCES stream.c LIBS cody-workload)
cody_test(opencl SOURCES opencl.c LIBS cody-workload)

add_executable(v1-plan v1_plan.c)
target_link_libraries(v1-plan PRIVATE cody-workload)
set_target_properties(v1-plan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
