add_custom_command(OUTPUT stock.plan COMMAND cody-stock stock.plan DEPENDS cody-stock VERBATIM)
add_custom_command(OUTPUT stock-v3d.plan
  COMMAND cody-stock stock-v3d.plan v3d DEPENDS cody-stock VERBATIM)

# The script keeps its own cache, so it runs at every build and mostly finds nothing to do.
add_custom_target(cody-image ALL
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build.sh ${PROJECT_BINARY_DIR} stock.plan
          "$<$<TARGET_EXISTS:cody-instrument>:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cody-instrument>"
  DEPENDS stock.plan stock-v3d.plan COMMENT "Checking the guest image" VERBATIM)
if(CODY_INSTRUMENT)
  add_dependencies(cody-image cody-instrument)
endif()

# A node that finds this program builds the OpenCL image with it, when a plan first needs one.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/make-opencl-image
  CONTENT "#!/bin/sh\nexec '${CMAKE_CURRENT_SOURCE_DIR}/opencl.sh' '${PROJECT_BINARY_DIR}'\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                   WORLD_EXECUTE)
add_custom_target(cody-image-opencl COMMAND ${PROJECT_BINARY_DIR}/make-opencl-image
  COMMENT "Checking the OpenCL guest image" VERBATIM)
add_dependencies(cody-image-opencl cody-image)
