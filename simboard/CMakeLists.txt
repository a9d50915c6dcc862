if(CMAKE_CROSSCOMPILING)
  # So that `cody run --host` runs plans on the board's own Mesa.
  add_subdirectory(${PROJECT_SOURCE_DIR}/cloud/guest/runner runner)
elseif(CODY_TESTS)
  add_executable(simboard-device device/board.c device/main.c device/message.c device/pci.c
    device/power.c)
  target_link_libraries(simboard-device PRIVATE cody-gpu softgpu-catalog)

  # clang-tidy's flags for the two kernel modules.
  file(GLOB modules CONFIGURE_DEPENDS soc/*.c ${PROJECT_SOURCE_DIR}/client/module/*.c)
  set(database ${PROJECT_BINARY_DIR}/lint/modules/compile_commands.json)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lint/modules)
  add_custom_command(OUTPUT ${database} DEPENDS ${modules} ${PROJECT_SOURCE_DIR}/cloud/image/kernel.sh
    COMMAND ${PROJECT_SOURCE_DIR}/cloud/image/module.sh database ${CMAKE_CURRENT_SOURCE_DIR}/soc
            ${modules} > ${database} VERBATIM)
  add_custom_target(modules-database ALL DEPENDS ${database})
endif()

# What tests and benchmarks run on the board. A native build lists them only for clang-tidy.
if(CMAKE_CROSSCOMPILING OR (CODY_TESTS AND CODY_CLOUD))
  set(stacks ${PROJECT_SOURCE_DIR}/bench/stacks)
  add_executable(board-misuse EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/board/misuse.c)
  add_executable(board-knock EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/tee/optee/knock.c)
  add_executable(board-session EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/tee/optee/session.c)
  target_link_libraries(board-session PRIVATE cody-lib)
  add_executable(board-desktop EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/board/desktop.c
    ${PROJECT_SOURCE_DIR}/cloud/guest/runner/glsl.c
    ${PROJECT_SOURCE_DIR}/cloud/guest/runner/runner.c)
  target_link_libraries(board-desktop PRIVATE cody-base cody-proto PkgConfig::egl PkgConfig::gles)
  add_executable(table2-stock EXCLUDE_FROM_ALL ${stacks}/measure.c ${stacks}/stock.c
    ${PROJECT_SOURCE_DIR}/cloud/guest/runner/glsl.c
    ${PROJECT_SOURCE_DIR}/cloud/guest/runner/runner.c)
  target_link_libraries(table2-stock PRIVATE cody-base cody-proto PkgConfig::egl PkgConfig::gles)
  add_executable(table2-openssl EXCLUDE_FROM_ALL ${stacks}/measure.c ${stacks}/replay.c)
  target_compile_definitions(table2-openssl PRIVATE STACK_HOST=cody_process_host)
  target_link_libraries(table2-openssl PRIVATE cody-gpu cody-host)
  set(opencl ${PROJECT_SOURCE_DIR}/bench/opencl)
  add_executable(opencl-stamp EXCLUDE_FROM_ALL ${opencl}/stamp.c)
  target_link_libraries(opencl-stamp PRIVATE cody-base)
  add_executable(opencl-sgemm EXCLUDE_FROM_ALL ${opencl}/main.c ${opencl}/sgemm.c)
  target_link_libraries(opencl-sgemm PRIVATE clblast OpenCL)
  add_executable(opencl-sum EXCLUDE_FROM_ALL ${opencl}/main.c ${opencl}/sum.c)
  target_link_libraries(opencl-sum PRIVATE OpenCL)
  add_library(wide-groups MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/board/wide_groups.c)
  set_target_properties(wide-groups PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
if(CMAKE_CROSSCOMPILING)
  # The bare-metal example's host, which takes its two primitives from libsodium.
  add_executable(table2-sodium EXCLUDE_FROM_ALL ${stacks}/measure.c ${stacks}/replay.c
    ${PROJECT_SOURCE_DIR}/examples/baremetal/port.c)
  target_compile_definitions(table2-sodium PRIVATE STACK_HOST=baremetal_host)
  target_link_libraries(table2-sodium PRIVATE cody-gpu cody-replay libsodium.a)
  add_custom_target(board-programs
    DEPENDS board-desktop board-knock board-misuse board-session wide-groups table2-stock
            table2-openssl table2-sodium opencl-stamp opencl-sgemm opencl-sum)
endif()
