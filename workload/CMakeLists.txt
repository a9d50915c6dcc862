cody_use(json_c json-c)
cody_use(png libpng)
cody_use(jpeg libjpeg)
cody_use(exif libexif)
cody_use(zimg zimg)
cody_use(pcre2 libpcre2-8)
find_file(CODY_ONNX_PROTO onnx/onnx.proto REQUIRED NO_CMAKE_FIND_ROOT_PATH)

# Functions gained these fields after Debian 12's schema. Every build gets them in the same way.
file(READ ${CODY_ONNX_PROTO} schema)
string(REGEX REPLACE "\n *[a-z]+ [A-Za-z]+ (overload|attribute_proto) = [0-9]+;" "" schema "${schema}")
string(REPLACE "message NodeProto {" "message NodeProto { optional string overload = 8;"
  schema "${schema}")
string(REPLACE "message FunctionProto {"
  "message FunctionProto { repeated AttributeProto attribute_proto = 11; optional string overload = 13;"
  schema "${schema}")
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/onnx.proto CONTENT "@schema@" @ONLY)
cody_protobuf(cody-onnx ${CMAKE_CURRENT_BINARY_DIR}/onnx.proto workload/files)

find_program(CODY_FLATC flatc REQUIRED)
set(to ${PROJECT_BINARY_DIR}/generated/workload/tflite)
set(flat ${to}/schema_generated.h ${to}/schema_bfbs_generated.h)
add_custom_command(OUTPUT ${flat}
  COMMAND ${CODY_FLATC} --cpp --bfbs-gen-embed -o ${to} ${CMAKE_CURRENT_SOURCE_DIR}/tflite/schema.fbs
  DEPENDS tflite/schema.fbs VERBATIM)
add_library(cody-flat STATIC tflite/flat.cpp ${flat})
target_compile_features(cody-flat PRIVATE cxx_std_17)
# So it needs nothing of the C++ library.
target_compile_options(cody-flat PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics)
target_compile_definitions(cody-flat PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)

# Each FORMAT/ops/NAME.c defines the table FORMAT_NAME_operators.
foreach(format onnx tflite)
  file(GLOB tables RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${format}/ops/*.c)
  list(TRANSFORM tables REPLACE "${format}/ops/(.*)\\.c" "TABLE(${format}_\\1_operators)")
  list(JOIN tables " " tables)
  string(TOUPPER ${format} prefix)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/workload/${format}/tables.h
    CONTENT "#define @prefix@_TABLES(TABLE) @tables@\n" @ONLY)
endforeach()

# Each FOLDER/NAME.glsl becomes the string PREFIX_NAME in FOLDER/glsl.h, and PREFIX_TABLE lists them
# with their names. Kernels travel in every plan, so they lose their comments and indentation.
# Version 1's digests depend on exactly how.
function(embed_kernels folder prefix)
  file(GLOB kernels CONFIGURE_DEPENDS ${folder}/*.glsl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
  set(strings "")
  set(table "")
  foreach(kernel ${kernels})
    get_filename_component(stem ${kernel} NAME_WE)
    string(TOUPPER ${stem} name)
    string(APPEND table "{\"${stem}\", ${prefix}_${name}}, ")
    file(READ ${kernel} text)
    string(REGEX REPLACE " *//[^\n]*" "" text "${text}")
    string(REGEX REPLACE "\n[\n ]*" "\\\\n" text "${text}")
    string(APPEND strings "#define ${prefix}_${name} \"${text}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/workload/${folder}/glsl.h
    CONTENT "@strings@#define @prefix@_TABLE @table@\n" @ONLY)
endfunction()
embed_kernels(kernels CODY_GLSL)
embed_kernels(kernels/v3d V3D_GLSL)
embed_kernels(kernels/math MATH_GLSL)
embed_kernels(kernels/v3d/math V3D_MATH_GLSL)
embed_kernels(language/kernels LM_GLSL)
embed_kernels(language/kernels/v3d LM_V3D_GLSL)
embed_kernels(v1/kernels V1_GLSL)

# The packages for boards carry their own libjpeg, since Ubuntu's has another ABI than Debian's.
set(jpeg $<IF:$<BOOL:${CMAKE_CROSSCOMPILING}>,libjpeg.a,PkgConfig::jpeg>)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/stock/main.c$")
add_library(cody-workload STATIC ${sources})
target_include_directories(cody-workload PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cody-workload PUBLIC cody-base cody-proto m
  PRIVATE cody-flat cody-onnx PkgConfig::json_c PkgConfig::png ${jpeg} PkgConfig::exif
  PkgConfig::zimg PkgConfig::pcre2)

add_executable(cody-stock stock/main.c)
target_link_libraries(cody-stock PRIVATE cody-workload)
