find_package(Threads REQUIRED)
add_library(cody-gpu STATIC dev.c dram.c firmware.c gpu.c physical.c sim.c soc.c threads.c
  drm/driver.c drm/node.c drm/open.c drm/places.c panfrost/addresses.c panfrost/driver.c
  panfrost/registers.c panthor/driver.c)
target_link_libraries(cody-gpu PUBLIC cody-base cody-replay PRIVATE softgpu-catalog Threads::Threads)
