#include "workload/gguf/types.h"

#include <stddef.h>

/* Those without sizes are here to be refused by name. */
static const struct gguf_type types[] = {
    [0] = {"F32", 1, 4},       [1] = {"F16", 1, 2},        [2] = {"Q4_0", 32, 18},
    [3] = {"Q4_1", 32, 20},    [6] = {"Q5_0", 32, 22},     [7] = {"Q5_1", 32, 24},
    [8] = {"Q8_0", 32, 34},    [9] = {.name = "Q8_1"},     [10] = {.name = "Q2_K"},
    [11] = {.name = "Q3_K"},   [12] = {"Q4_K", 256, 144},  [13] = {"Q5_K", 256, 176},
    [14] = {"Q6_K", 256, 210}, [15] = {.name = "Q8_K"},    [16] = {.name = "IQ2_XXS"},
    [17] = {.name = "IQ2_XS"}, [18] = {.name = "IQ3_XXS"}, [19] = {.name = "IQ1_S"},
    [20] = {.name = "IQ4_NL"}, [21] = {.name = "IQ3_S"},   [22] = {.name = "IQ2_S"},
    [23] = {.name = "IQ4_XS"}, [24] = {.name = "I8"},      [25] = {.name = "I16"},
    [26] = {.name = "I32"},    [27] = {.name = "I64"},     [28] = {.name = "F64"},
    [29] = {.name = "IQ1_M"},  [30] = {"BF16", 1, 2},      [34] = {.name = "TQ1_0"},
    [35] = {.name = "TQ2_0"},  [39] = {.name = "MXFP4"},   [40] = {.name = "NVFP4"},
    [41] = {.name = "Q1_0"},
};

const char *gguf_type_name(uint32_t number)
{
    return number < sizeof(types) / sizeof(*types) ? types[number].name : NULL;
}

const struct gguf_type *gguf_type_of(uint32_t number)
{
    return gguf_type_name(number) && types[number].block ? &types[number] : NULL;
}
