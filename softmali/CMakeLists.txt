file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(softmali STATIC ${sources})
target_compile_options(softmali PRIVATE -ffreestanding)
