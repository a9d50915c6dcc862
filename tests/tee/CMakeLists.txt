cody_test(tee-seal SOURCES seal.c LIBS cody-seal)
cody_test(tee-service SOURCES service.c device.c LIBS cody-tee cody-service replay-rig)
cody_test(tee-lease SOURCES lease.c bundled.c device.c LIBS cody-tee cody-service replay-rig)

add_executable(test-measured-gpushimd measured.c $<TARGET_OBJECTS:gpushimd>)
target_link_libraries(test-measured-gpushimd PRIVATE $<TARGET_PROPERTY:gpushimd,LINK_LIBRARIES>)
target_link_options(test-measured-gpushimd PRIVATE LINKER:--wrap=cody_linux_platform)

# Every header of OP-TEE that the board's code includes leads to the one mock.
set(mock ${CMAKE_CURRENT_BINARY_DIR}/mock)
foreach(header io kernel/cache_helpers kernel/delay kernel/interrupt kernel/pseudo_ta
    kernel/ts_manager kernel/user_access kernel/user_mode_ctx kernel/user_ta mm/core_mmu mm/mobj
    mm/vm tee_api_types tee_internal_api types_ext)
  file(CONFIGURE OUTPUT ${mock}/${header}.h CONTENT "#include \"tests/tee/core.h\"\n")
endforeach()
set(tee ${PROJECT_SOURCE_DIR}/client/tee)
foreach(name pta pta-csf)
  cody_test(tee-${name} SOURCES pta.c core.c ${tee}/pta/pta.c ${tee}/ta/gpu_pta.c ${tee}/ta/pool.c
    LIBS replay-rig softmali)
  target_include_directories(test-tee-${name} PRIVATE ${mock})
endforeach()
target_compile_definitions(test-tee-pta-csf PRIVATE MOCK_CSF)
