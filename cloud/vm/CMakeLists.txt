cody_use(uv libuv)
cody_use(zlib zlib)
cody_use(cjson libcjson)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cody-vm STATIC ${sources})
target_link_libraries(cody-vm PUBLIC cody-base cody-proto PkgConfig::uv
  PRIVATE PkgConfig::zlib PkgConfig::cjson fdt)
