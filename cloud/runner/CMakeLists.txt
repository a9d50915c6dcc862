cody_use(egl egl)
cody_use(gles glesv2)
add_executable(cody-runner glsl.c host.c runner.c)
target_link_libraries(cody-runner PRIVATE cody-base cody-proto PkgConfig::egl PkgConfig::gles)
