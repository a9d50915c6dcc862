add_subdirectory(api)

add_library(single-precision MODULE single_precision.c)
set_target_properties(single-precision PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
