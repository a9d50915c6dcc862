file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cody-speculation STATIC ${sources})
target_compile_options(cody-speculation PRIVATE -ffreestanding)
target_link_libraries(cody-speculation PUBLIC cody-proto)
