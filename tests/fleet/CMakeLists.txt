if(NOT TARGET cody-fleet)
  return()
endif()
cody_test(channel SOURCES channel.c LIBS cody-fleet)
cody_test(pace SOURCES pace.c LIBS cody-fleet)
cody_test(queue SOURCES queue.c LIBS cody-fleet)
# With VMs of its own, in place of cloud/vm's.
cody_test(pools SOURCES pools.c LIBS cody-fleet)
