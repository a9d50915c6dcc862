if(CMAKE_CROSSCOMPILING)
  # So that `cody run --host` runs plans on the board's own Mesa.
  add_subdirectory(${PROJECT_SOURCE_DIR}/cloud/runner runner)
elseif(CODY_TESTS)
  add_executable(softmali-device device/board.c device/main.c device/message.c device/pci.c)
  target_link_libraries(softmali-device PRIVATE cody-gpu softmali)

  # clang-tidy's flags for the two kernel modules.
  file(GLOB modules CONFIGURE_DEPENDS soc/*.c ${PROJECT_SOURCE_DIR}/client/module/*.c)
  set(database ${PROJECT_BINARY_DIR}/lint/modules/compile_commands.json)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lint/modules)
  add_custom_command(OUTPUT ${database} DEPENDS ${modules} ${PROJECT_SOURCE_DIR}/cloud/image/kernel.sh
    COMMAND ${PROJECT_SOURCE_DIR}/cloud/image/module.sh database ${CMAKE_CURRENT_SOURCE_DIR}/soc
            ${modules} > ${database} VERBATIM)
  add_custom_target(modules-database ALL DEPENDS ${database})
endif()
