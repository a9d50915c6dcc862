# The trusted application: a project of its own, which client/tee/image/ta.sh configures. It
# leaves NAME.ta, signed, and NAME.measurement for "softmali", the simulated board's, and "board".
# The two differ in the GPU's firmware. board.ta is made only with a signing key of the user's own.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(cody-ta LANGUAGES C)

get_filename_component(root ${PROJECT_SOURCE_DIR}/../../.. ABSOLUTE)
set(CODY_SDK "" CACHE PATH "What client/tee/image/sdk.sh prints")
set(CODY_TA_KIT ${CODY_SDK}/kit CACHE PATH "OP-TEE's development kit for the board")
set(published_key ${CODY_SDK}/kit/keys/default_ta.pem)
set(CODY_TA_KEY ${published_key} CACHE FILEPATH "The key that the core trusts")
set(CODY_TA_HEAP_KIB 8192 CACHE STRING "The application's heap")
set(CODY_TA_FIRMWARE "" CACHE FILEPATH "mali_csffw.bin, for a board whose Mali has a CSF")
set(uuid 6d1c0b0e-7a43-4c5e-9f21-c0d7a11ed0c5)
file(STRINGS ${root}/CMakeLists.txt version REGEX "^project")
string(REGEX MATCH "[0-9]+\\.[0-9.]+" version "${version}")

function(public_half key variable)
  execute_process(COMMAND openssl pkey -pubout -passin pass: -in ${key} OUTPUT_VARIABLE half ERROR_QUIET)
  if(NOT half)
    message(FATAL_ERROR "CODY_TA_KEY: ${key} is no private key in PEM, without a passphrase")
  endif()
  set(${variable} "${half}" PARENT_SCOPE)
endfunction()

# Anybody can sign with the key that comes with OP-TEE, and so replace the application and take its
# secrets. That is good enough for QEMU's core alone.
public_half(${published_key} published)
public_half(${CODY_TA_KEY} given)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CODY_TA_KEY})
set(board_key ${CODY_TA_KEY})
if(given STREQUAL published)
  unset(board_key)
  file(REMOVE ${PROJECT_BINARY_DIR}/board.ta ${PROJECT_BINARY_DIR}/board.measurement)
  set(need "board.ta needs a key of your own, and not OP-TEE's published one: -DCODY_TA_KEY=FILE")
  if(NOT CODY_TA_KEY STREQUAL published_key OR NOT CODY_TA_KIT STREQUAL ${CODY_SDK}/kit)
    message(FATAL_ERROR "${need}")
  endif()
  message(STATUS "${need}")
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=include
  OUTPUT_VARIABLE compiler_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
# No path gets into the code, so that anybody's build has the same measurement.
add_compile_options(-O2 -fpic -ffreestanding -nostdinc -mno-outline-atomics -fstack-protector-strong
  -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables -fno-unwind-tables
  -ffile-prefix-map=${root}/= -ffile-prefix-map=${CODY_SDK}/= -ffile-prefix-map=${PROJECT_BINARY_DIR}/=
  -idirafter${compiler_headers} "SHELL:-include ${PROJECT_SOURCE_DIR}/libc.h")
add_compile_definitions(ARM64=1 TRACE_LEVEL=0 NDEBUG CODY_VERSION="${version}"
  CODY_TA_HEAP_KIB=${CODY_TA_HEAP_KIB}ul
  MBEDTLS_CONFIG_FILE="client/tee/ta/mbedtls_config.h")
include_directories(${root} ${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/generated ${CODY_SDK}/mbedtls/include
  ${CODY_TA_KIT}/include ${CODY_SDK}/include)

file(GLOB mbedtls ${CODY_SDK}/mbedtls/library/*.c)
add_library(mbedtls STATIC ${mbedtls})

set(wire ${PROJECT_BINARY_DIR}/generated/proto/net)
file(MAKE_DIRECTORY ${wire})
add_custom_command(OUTPUT ${wire}/wire.pb-c.c ${wire}/wire.pb-c.h
  COMMAND protoc-c --proto_path=${root}/proto/net --c_out=${wire} ${root}/proto/net/wire.proto
  DEPENDS ${root}/proto/net/wire.proto VERBATIM)

# The very files that the Linux client is built from. The linker keeps those that are used.
file(GLOB_RECURSE shared CONFIGURE_DEPENDS ${root}/proto/core/*.c ${root}/client/replay/*.c
  ${root}/client/gpushim/*.c ${root}/client/language/*.c ${root}/client/service/*.c)
foreach(name base/error base/memory proto/net/canonical proto/net/frame proto/net/packed
    client/host/decoder client/host/describe
    client/seal/dice client/seal/hpke client/seal/keys client/seal/manifest
    client/seal/release client/seal/stream client/seal/lease)
  list(APPEND shared ${root}/${name}.c)
endforeach()
add_library(client STATIC ${shared} ${wire}/wire.pb-c.c
  attester.c channel.c crypto.c gpu_pta.c pool.c storage.c)
add_library(entry OBJECT entry.c libc.c)
add_library(header OBJECT ${CODY_TA_KIT}/src/user_ta_header.c)
add_library(board STATIC firmware.c)
if(CODY_TA_FIRMWARE)
  configure_file(${CODY_TA_FIRMWARE} firmware.bin COPYONLY)
  set_source_files_properties(firmware.c PROPERTIES COMPILE_DEFINITIONS CODY_TA_FIRMWARE="firmware.bin"
    OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/firmware.bin)
endif()
add_library(softmali STATIC firmware_stub.c ${root}/softmali/csf/stub.c)
add_dependencies(entry client)
foreach(target client entry board softmali)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror)
endforeach()

# add_application(NAME [ALL] UUID uuid [KEY file] PARTS target... [OPTIONS linker's...])
function(add_application name)
  cmake_parse_arguments(PARSE_ARGV 1 "" ALL "UUID;KEY" "PARTS;OPTIONS")
  foreach(part ${_PARTS})
    get_target_property(type ${part} TYPE)
    if(type STREQUAL OBJECT_LIBRARY)
      list(APPEND files $<TARGET_OBJECTS:${part}>)
    else()
      list(APPEND files $<TARGET_FILE:${part}>)
    endif()
  endforeach()
  add_custom_command(OUTPUT ${name}.elf
    COMMAND ${PROJECT_SOURCE_DIR}/link.sh ${CODY_TA_KIT} ${name} ${_OPTIONS} ${files}
      ${CODY_SDK}/lib/libprotobuf-c.a ${CODY_SDK}/lib/libz.a
    DEPENDS ${PROJECT_SOURCE_DIR}/link.sh ${_PARTS} ${files} COMMAND_EXPAND_LISTS VERBATIM)
  set(product ${name}.elf)
  if(_KEY)
    set(product ${name}.ta)
    add_custom_command(OUTPUT ${name}.ta ${name}.measurement
      COMMAND ${PROJECT_SOURCE_DIR}/sign.sh ${CODY_TA_KIT} ${name} ${_UUID} ${_KEY}
      DEPENDS ${PROJECT_SOURCE_DIR}/sign.sh ${name}.elf ${_KEY} VERBATIM)
  endif()
  if(_ALL)
    set(when ALL)
  endif()
  add_custom_target(${name}-ta ${when} DEPENDS ${product})
endfunction()

set(parts entry header client mbedtls)
add_application(softmali ALL UUID ${uuid} KEY ${published_key} PARTS ${parts} softmali)
add_application(board ALL UUID ${uuid} KEY ${board_key} PARTS ${parts} board)
include(${root}/tests/tee/optee/applications.cmake)
