foreach(name jobs instructions rules)
  cody_test(softv3d-${name} SOURCES ${name}.c bench.c LIBS softv3d m)
endforeach()

# The program that test_softv3d_decoder.py drives.
add_executable(softv3d-describe describe.c)
target_link_libraries(softv3d-describe PRIVATE softv3d)
set_target_properties(softv3d-describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
