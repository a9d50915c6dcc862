# A project of its own that uses cody's library: the installed one, or else that of a git URL.
#   cmake -S examples/library -B out [-DCODY_URL=URL -DCODY_TAG=COMMIT] && cmake --build out
cmake_minimum_required(VERSION 3.25)
project(classify C)

if(CODY_URL)
  set(CODY_TAG main CACHE STRING "The commit, tag or branch of cody")
  include(FetchContent)
  FetchContent_Declare(cody GIT_REPOSITORY ${CODY_URL} GIT_TAG ${CODY_TAG})
  FetchContent_MakeAvailable(cody)
else()
  find_package(cody REQUIRED)
endif()
find_package(PNG REQUIRED)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE cody::process PNG::PNG)
