cmake_minimum_required(VERSION 3.25)
project(cody VERSION 0.2.0 LANGUAGES C)

include(cmake/Cody.cmake)

option(CODY_SHARED "In another project: define cody::cody too, which holds the compiler" OFF)
if(PROJECT_IS_TOP_LEVEL OR CODY_SHARED)
  enable_language(CXX)
  # The one C++ file in C programs (workload/tflite/flat.cpp) leaves them to be linked as C.
  set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)
  set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # Another project gets the library alone, and builds only what it links.
  set(folders client/replay client/host client/gpu client/daemon)
  if(CODY_SHARED)
    set(folders workload client lib)
  endif()
  foreach(folder base proto softgpu softmali softv3d ${folders})
    add_subdirectory(${folder} EXCLUDE_FROM_ALL)
  endforeach()
  include(cmake/Library.cmake)
  return()
endif()

foreach(folder base proto speculation softgpu softmali softv3d workload client lib opencl python cloud broker
    instrument cli simboard examples bench)
  add_subdirectory(${folder})
endforeach()
include(cmake/Library.cmake)
add_subdirectory(packaging)

if(CODY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
