# The tests compile these for themselves, as they are and rewritten. This checks them for warnings.
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
add_library(instrument-programs OBJECT machine.c ${programs})
