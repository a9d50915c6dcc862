file(GLOB core CONFIGURE_DEPENDS core/*.c)
add_library(cody-proto STATIC ${core})
target_compile_options(cody-proto PRIVATE -ffreestanding)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/net/CMakeLists.txt)
  add_subdirectory(net)
endif()
