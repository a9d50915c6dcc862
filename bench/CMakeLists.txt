add_subdirectory(recording)

add_library(frame MODULE frame.c)
target_link_libraries(frame PRIVATE cody::cody cody-base)

if(CODY_TESTS)
  add_executable(replay-cost replay_cost.c)
  target_link_libraries(replay-cost PRIVATE replay-spy)
  add_executable(seal-cost seal_cost.c)
  target_link_libraries(seal-cost PRIVATE cody-seal)

  add_executable(broker-devices broker_devices.c)
  target_link_libraries(broker-devices PRIVATE cody-seal)

  add_library(sim-switches OBJECT sim_switches.c)
  target_link_libraries(sim-switches PUBLIC cody-gpu)
  target_link_options(sim-switches INTERFACE
    LINKER:--wrap=softgpu_memory_write,--wrap=cody_dram_discard,--wrap=softgpu_create)
  add_executable(library-cost frame.c library_cost.c)
  target_link_libraries(library-cost PRIVATE sim-switches cody-lib)
  add_executable(gpushimd-switched $<TARGET_OBJECTS:gpushimd>)
  target_link_libraries(gpushimd-switched PRIVATE sim-switches cody-daemon cody-record cody-service
    PkgConfig::uv)

  set_target_properties(replay-cost seal-cost broker-devices library-cost gpushimd-switched
    PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endif()
