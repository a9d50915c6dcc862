cody_use(cmocka cmocka)
add_library(replay-spy STATIC spy.c subject.c)
target_link_libraries(replay-spy PUBLIC cody-host cody-gpu cody-net)
add_library(replay-rig STATIC csf_script.c rig.c script.c v3d_script.c)
target_link_libraries(replay-rig PUBLIC replay-spy PkgConfig::cmocka PkgConfig::zlib)

foreach(name csf csf_hostile file hostile inflate kept library live strict v3d v3d_hostile)
  cody_test(replay-${name} SOURCES ${name}.c LIBS replay-rig)
endforeach()

add_executable(replay-soak soak.c)
target_link_libraries(replay-soak PRIVATE replay-spy)
set_target_properties(replay-soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
