cody_use(cmocka cmocka)
add_library(replay-spy STATIC spy.c)
target_link_libraries(replay-spy PUBLIC cody-host cody-gpu)
add_library(replay-rig STATIC rig.c script.c)
target_link_libraries(replay-rig PUBLIC replay-spy PkgConfig::cmocka PkgConfig::zlib)

foreach(name file hostile library live)
  cody_test(replay-${name} SOURCES ${name}.c LIBS replay-rig)
endforeach()
