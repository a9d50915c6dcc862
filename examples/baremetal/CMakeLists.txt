# The replayer and softmali for QEMU's arm64 `virt`, with no operating system.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(cody-baremetal C)
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

get_filename_component(root ../.. ABSOLUTE)
set(picolibc /usr/lib/picolibc/aarch64-linux-gnu)
if(NOT EXISTS ${picolibc})
  message(FATAL_ERROR "Install the package picolibc-aarch64-linux-gnu")
endif()

# The two primitives that the replayer asks of its host come from Debian's static libsodium.
set(sodium ${PROJECT_BINARY_DIR}/libsodium)
execute_process(COMMAND ${root}/scripts/debian-root.sh --only libsodium-dev trixie arm64 ${sodium}
                        libsodium-dev COMMAND_ERROR_IS_FATAL ANY)

# Firmware links one family of GPUs.
foreach(folder . mali jm)
  file(GLOB found CONFIGURE_DEPENDS ${root}/client/replay/${folder}/*.c ${root}/proto/core/${folder}/*.c)
  list(APPEND replayer ${found})
endforeach()
add_compile_definitions(CODY_ONLY_JM)
file(GLOB_RECURSE softmali CONFIGURE_DEPENDS ${root}/softmali/*.c)
file(GLOB softgpu CONFIGURE_DEPENDS ${root}/softgpu/*.c)
add_executable(baremetal.elf main.c machine.c port.c sodium.c ${replayer} ${softmali} ${softgpu})
target_include_directories(baremetal.elf PRIVATE ${root})
target_include_directories(baremetal.elf SYSTEM PRIVATE ${picolibc}/include ${sodium}/usr/include)
target_compile_options(baremetal.elf PRIVATE -O2 -Wall -Wextra -Werror -ffreestanding -fno-pie
  -ffp-contract=off -fno-math-errno -ffunction-sections -ftls-model=local-exec -mno-outline-atomics)
target_link_libraries(baremetal.elf PRIVATE ${sodium}/usr/lib/aarch64-linux-gnu/libsodium.a)

# RAM starts at 1 GiB, with the device tree. The program lies after that, and the heap is the rest
# of the 1 GiB that run.sh asks for.
target_link_options(baremetal.elf PRIVATE -static --specs=${picolibc}/picolibc.specs
  --crt0=semihost --oslib=semihost
  "SHELL:-Wl,--defsym=__flash=0x40200000 -Wl,--defsym=__flash_size=0xe00000"
  "SHELL:-Wl,--defsym=__ram=0x41000000 -Wl,--defsym=__ram_size=0x3f000000"
  -Wl,--defsym=__stack_size=0x100000,--no-warn-rwx-segments -T${picolibc}/lib/picolibc.ld)
