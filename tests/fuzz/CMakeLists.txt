if(NOT TARGET cody-node)
  return()
endif()

# Only a build with CODY_SANITIZE=address links the targets. Any other lists them for clang-tidy.
add_library(fuzz-support STATIC EXCLUDE_FROM_ALL fuzz.c credulous.c ../replay/csf_script.c
  ../replay/script.c)
target_link_libraries(fuzz-support PUBLIC cody-host cody-gpu)
target_compile_options(fuzz-support PUBLIC -UNDEBUG)
add_custom_target(fuzzers)

# cody_fuzz(NAME [SOURCES...] [LIBS...] [WRAP FUNCTION...]): targets/NAME.c as fuzz/NAME.
function(cody_fuzz name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBS;WRAP")
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL targets/${name}.c ${arg_SOURCES})
  target_link_libraries(fuzz-${name} PRIVATE fuzz-support ${arg_LIBS})
  list(TRANSFORM arg_WRAP PREPEND LINKER:--wrap=)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer ${arg_WRAP})
  set_target_properties(fuzz-${name} PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  add_dependencies(fuzzers fuzz-${name})
endfunction()

set(root ${PROJECT_SOURCE_DIR})
cody_fuzz(actions)
cody_fuzz(bifrost SOURCES ../softmali/bench.c LIBS softmali PkgConfig::cmocka)
cody_fuzz(broker SOURCES credulous_seal.c LIBS cody-brokering)
cody_fuzz(bundle SOURCES credulous_seal.c LIBS cody-brokering)
cody_fuzz(cache LIBS cody-vm)
cody_fuzz(calls SOURCES credulous_seal.c ../tee/bundled.c ../tee/device.c
  LIBS cody-tee cody-service replay-rig)
cody_fuzz(command_stream SOURCES ../softmali/bench.c ../softmali/csf_host.c
  LIBS softmali PkgConfig::cmocka)
cody_fuzz(config LIBS cody-brokering WRAP cody_authorities_read)
cody_fuzz(daemon SOURCES ${root}/client/daemon/trusted.c ${root}/client/daemon/work.c
  credulous_checksum.c LIBS cody-daemon WRAP cody_model_add cody_sha256_end)
cody_fuzz(descriptors SOURCES ../softmali/bench.c LIBS softmali PkgConfig::cmocka)
cody_fuzz(firmware)
cody_fuzz(from_client LIBS cody-session cody-gpushim)
cody_fuzz(from_cloud LIBS cody-gpushim)
cody_fuzz(history LIBS cody-speculation)
cody_fuzz(inflate LIBS PkgConfig::zlib)
cody_fuzz(json LIBS cody-workload WRAP cody_path_beside)
cody_fuzz(leases SOURCES credulous_seal.c ../tee/bundled.c ../tee/device.c
  LIBS cody-tee cody-service replay-rig)
cody_fuzz(onnx SOURCES compiling.c LIBS cody-workload cody-onnx WRAP ir_new ir_emit cody_onnx_shape)
cody_fuzz(migration LIBS cody-workload cody-onnx WRAP v1_new)
cody_fuzz(plan LIBS cody-workload)
cody_fuzz(recipe SOURCES small_tensors.c LIBS cody-workload WRAP ir_emit)
cody_fuzz(recording)
cody_fuzz(ring LIBS cody-vm cody-net cody-speculation)
cody_fuzz(sealed SOURCES credulous_seal.c LIBS cody-seal)
cody_fuzz(statements SOURCES credulous_seal.c LIBS cody-seal)
cody_fuzz(stream)
cody_fuzz(tensor SOURCES exact_mapping.c LIBS cody-workload)
cody_fuzz(text SOURCES ${root}/cli/classes.c LIBS cody-record cody-workload)
cody_fuzz(tflite SOURCES compiling.c LIBS cody-workload WRAP ir_new ir_emit)
cody_fuzz(valhall SOURCES ../softmali/bench.c LIBS softmali PkgConfig::cmocka)
cody_fuzz(weights SOURCES credulous_checksum.c WRAP cody_sha256_end)
