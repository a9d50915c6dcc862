cmake_minimum_required(VERSION 3.25)
project(cody VERSION 0.1.0 LANGUAGES C)

include(cmake/Cody.cmake)

foreach(folder base proto speculation softmali workload client cloud instrument cli simboard examples bench)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(CODY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
