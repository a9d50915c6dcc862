file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(cody ${sources})
target_link_libraries(cody PRIVATE cody-base cody-proto)
target_link_libraries(cody PRIVATE cody-gpu)
