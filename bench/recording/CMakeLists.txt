add_executable(repeat-plan repeat_plan.c)
target_link_libraries(repeat-plan PRIVATE cody-base cody-proto)
set_target_properties(repeat-plan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
