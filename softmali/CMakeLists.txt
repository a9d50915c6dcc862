file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(softmali STATIC ${sources})
target_link_libraries(softmali PUBLIC softgpu)
target_compile_options(softmali PRIVATE ${SOFTGPU_OPTIONS})
set_source_files_properties(shader/workgroup_batch.c shader/worker.c
  PROPERTIES COMPILE_OPTIONS -O3)
softgpu_widen(softmali shader/interpret.c)
