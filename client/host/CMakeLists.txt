cody_use(zlib zlib)
file(GLOB sources CONFIGURE_DEPENDS *.c ../language/*.c)
add_library(cody-host STATIC ${sources})
target_link_libraries(cody-host PUBLIC cody-base cody-replay PRIVATE PkgConfig::zlib)
