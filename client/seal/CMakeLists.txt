file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cody-seal STATIC ${sources})
target_link_libraries(cody-seal PUBLIC cody-net)
