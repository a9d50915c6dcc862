cody_use(crypto libcrypto)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cody-base STATIC ${sources})
target_link_libraries(cody-base PUBLIC PkgConfig::crypto)
