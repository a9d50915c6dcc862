/* Apart from binding.c, so that a replayer that prints nothing links none of it. */
#include "proto/core/binding.h"

const char *cody_type_name(unsigned type)
{
    /* All of ONNX's, so that a refusal can name those that cody lacks. */
    static const char *const names[] = {
        "undefined", "float32", "uint8",   "int8",    "uint16", "int16",  "int32",     "int64",
        "string",    "bool",    "float16", "float64", "uint32", "uint64", "complex64", "complex128",
        "bfloat16",  "float8",  "float8",  "float8",  "float8", "uint4",  "int4",      "float4",
    };

    return type < CODY_COUNT(names) ? names[type] : "unknown";
}
