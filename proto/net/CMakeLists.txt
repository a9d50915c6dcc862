cody_use(ssl libssl)
cody_use(zlib zlib)
cody_protobuf(cody-wire ${CMAKE_CURRENT_SOURCE_DIR}/wire.proto proto/net)
cody_protobuf(cody-wire-enroll ${CMAKE_CURRENT_SOURCE_DIR}/enroll.proto proto/net)
cody_protobuf(cody-wire-broker ${CMAKE_CURRENT_SOURCE_DIR}/broker.proto proto/net)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cody-net STATIC ${sources})
target_link_libraries(cody-net PUBLIC cody-base cody-proto PkgConfig::ssl cody-wire cody-wire-enroll
  cody-wire-broker PkgConfig::zlib)
