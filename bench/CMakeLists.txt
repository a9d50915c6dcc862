if(CODY_TESTS)
  add_executable(replay-cost replay_cost.c)
  target_link_libraries(replay-cost PRIVATE replay-spy)
  set_target_properties(replay-cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endif()
<<<<<<< HEAD
add_subdirectory(recording)
=======

if(CODY_TESTS)
  add_executable(seal-cost seal_cost.c)
  target_link_libraries(seal-cost PRIVATE cody-seal)
  set_target_properties(seal-cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endif()
>>>>>>> 0e92fc2 (Test the trusted client on the host and under QEMU, and measure sealing)
