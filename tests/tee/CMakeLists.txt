cody_test(tee-seal SOURCES seal.c LIBS cody-seal)
cody_test(tee-service SOURCES service.c device.c LIBS cody-tee cody-service replay-rig)
cody_test(tee-lease SOURCES lease.c bundled.c device.c LIBS cody-tee cody-service replay-rig)
cody_test(tee-language SOURCES language.c device.c LIBS cody-tee cody-service replay-rig)

add_executable(test-measured-gpushimd measured.c $<TARGET_OBJECTS:gpushimd>)
target_link_libraries(test-measured-gpushimd PRIVATE $<TARGET_PROPERTY:gpushimd,LINK_LIBRARIES>)
target_link_options(test-measured-gpushimd PRIVATE LINKER:--wrap=cody_linux_platform)
