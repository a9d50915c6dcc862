foreach(name values loops)
  cody_test(capture-${name} SOURCES ${name}.c rig.c toy.c LIBS cody-workload)
  target_link_options(test-capture-${name} PRIVATE LINKER:--wrap=cody_cl_batch_add)
endforeach()
