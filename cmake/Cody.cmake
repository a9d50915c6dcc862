# Settings and helpers that every folder shares.

option(CODY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CODY_CLOUD "Build the cloud's programs" ${PROJECT_IS_TOP_LEVEL})
option(CODY_INSTRUMENT "Build the Clang pass, which the guest image needs" ${CODY_CLOUD})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Werror>
  "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla;-Wformat=2>")
add_compile_definitions(_GNU_SOURCE CODY_VERSION="${PROJECT_VERSION}")
# Every include names its file from the root; generated headers mirror that in the build tree.
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/generated)

set(CODY_SANITIZE "" CACHE STRING "With Clang: address (with UBSan and the fuzz targets) or thread")
if(CODY_SANITIZE STREQUAL "address")
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(CODY_SANITIZE)
  add_compile_options(-fsanitize=${CODY_SANITIZE})
  add_link_options(-fsanitize=${CODY_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)

# cody_use(NAME PKG): makes pkg-config's PKG available as the target PkgConfig::NAME.
function(cody_use name package)
  if(NOT TARGET PkgConfig::${name})
    pkg_check_modules(${name} REQUIRED QUIET IMPORTED_TARGET GLOBAL ${package})
    set_target_properties(PkgConfig::${name} PROPERTIES CODY_PACKAGE ${package})
  endif()
endfunction()

# cody_protobuf(TARGET FILE.proto FOLDER): a library of protobuf-c's code for FILE, whose header is
# included as "FOLDER/FILE.pb-c.h".
function(cody_protobuf target proto folder)
  cody_use(protobuf libprotobuf-c)
  get_filename_component(name ${proto} NAME_WLE)
  get_filename_component(from ${proto} DIRECTORY)
  set(to ${PROJECT_BINARY_DIR}/generated/${folder})
  file(MAKE_DIRECTORY ${to})
  add_custom_command(OUTPUT ${to}/${name}.pb-c.c ${to}/${name}.pb-c.h
    COMMAND protoc-c --proto_path=${from} --c_out=${to} ${proto}
    DEPENDS ${proto} VERBATIM)
  add_library(${target} STATIC ${to}/${name}.pb-c.c ${to}/${name}.pb-c.h)
  target_link_libraries(${target} PUBLIC PkgConfig::protobuf)
endfunction()

# cody_test(NAME SOURCES... LIBS...): a cmocka program, run by ctest.
function(cody_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBS")
  cody_use(cmocka cmocka)
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE ${arg_LIBS} PkgConfig::cmocka)
  set_target_properties(test-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test-${name})
endfunction()
