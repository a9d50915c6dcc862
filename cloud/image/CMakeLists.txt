# The script keeps its own cache, so it runs at every build and mostly finds nothing to do.
add_custom_target(cody-image ALL
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build.sh ${PROJECT_BINARY_DIR}
          "$<$<TARGET_EXISTS:cody-instrument>:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cody-instrument>"
  COMMENT "Checking the guest image" VERBATIM)
if(CODY_INSTRUMENT AND EXISTS ${PROJECT_SOURCE_DIR}/instrument/CMakeLists.txt)
  add_dependencies(cody-image cody-instrument)
endif()
