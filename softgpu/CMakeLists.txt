# Without contraction, every host computes the same bits.
set(SOFTGPU_OPTIONS -ffreestanding -ffp-contract=off)
set(SOFTGPU_OPTIONS ${SOFTGPU_OPTIONS} PARENT_SCOPE)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(softgpu STATIC ${sources})
target_compile_options(softgpu PRIVATE ${SOFTGPU_OPTIONS})

add_library(softgpu-catalog STATIC catalog/catalog.c)
target_link_libraries(softgpu-catalog PUBLIC softgpu PRIVATE softmali softv3d)

# Compiles a simulator's interpreter again for wider vectors, as NAME_interpret_BITS. A job
# chooses one when it starts.
function(softgpu_widen name source)
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    return()
  endif()
  set(flags_256 -mavx2 -mfma)
  set(flags_512 -mavx512dq)
  foreach(bits 256 512)
    add_library(${name}-${bits} OBJECT ${source})
    target_compile_options(${name}-${bits} PRIVATE ${SOFTGPU_OPTIONS} ${flags_${bits}})
    target_compile_definitions(${name}-${bits} PRIVATE SOFTGPU_INTERPRET=${name}_interpret_${bits})
    target_sources(${name} PRIVATE $<TARGET_OBJECTS:${name}-${bits}>)
  endforeach()
  foreach(target ${name} softgpu)
    target_compile_definitions(${target} PRIVATE SOFTGPU_X86_VECTORS)
  endforeach()
endfunction()
