add_executable(replayer-blocks replayer_blocks.c)
target_link_libraries(replayer-blocks PRIVATE replay-rig)
target_link_options(replayer-blocks PRIVATE LINKER:--wrap=softgpu_create)
set_target_properties(replayer-blocks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
