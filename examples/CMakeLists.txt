cody_use(png libpng)
add_executable(classify library/classify.c)
target_link_libraries(classify PRIVATE cody::process PkgConfig::png)
add_executable(train training/train.c)
target_link_libraries(train PRIVATE cody::process cody-seal PkgConfig::zlib)
add_executable(photo session/photo.c)
add_executable(frames session/frames.c)
add_executable(photo-cpp session/photo.cpp)
add_executable(chat session/chat.c)
set(sessions photo photo-cpp frames chat)
foreach(program ${sessions})
  target_link_libraries(${program} PRIVATE cody::cody)
endforeach()
set_target_properties(classify train ${sessions} PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

# A cross build, made only on request: cmake --build build --target baremetal
include(ExternalProject)
ExternalProject_Add(baremetal
  SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/baremetal
  BINARY_DIR ${PROJECT_BINARY_DIR}/lint/baremetal
  CMAKE_ARGS -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=${PROJECT_BINARY_DIR}/examples
             -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
  INSTALL_COMMAND "" BUILD_ALWAYS ON EXCLUDE_FROM_ALL ON)
