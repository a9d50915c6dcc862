#include "workload/opencl/transfer.h"

#include <string.h>
#include <sys/param.h>

#define CHUNK 16u /* bytes, as in the source */
#define GROUP 64u
#define MAX_GROUPS 4096u

/* A place is an offset and two pitches. A size is bytes, rows, slices, and chunks in a row. */
static const char source[] =
    "__kernel void copy(__global uchar *to, __global const uchar *from, uint4 to_place,\n"
    "                   uint4 from_place, uint4 size) {\n"
    "  for (uint i = get_global_id(0); i < size.w * size.y * size.z; i += get_global_size(0)) {\n"
    "    uint x = i * 16, y = 0, z = 0;\n"
    "    if (size.y * size.z > 1)\n"
    "      x = i % size.w * 16, y = i / size.w % size.y, z = i / size.w / size.y;\n"
    "    uint a = to_place.x + x + y * to_place.y + z * to_place.z;\n"
    "    uint b = from_place.x + x + y * from_place.y + z * from_place.z;\n"
    "    uint count = min(size.x - x, 16u);\n"
    "    if (count == 16 && (a | b) % 4 == 0)\n"
    "      vstore4(vload4(0, (__global const uint *)(from + b)), 0, (__global uint *)(to + a));\n"
    "    else\n"
    "      for (uint j = 0; j < count; j++) to[a + j] = from[b + j];\n"
    "  }\n"
    "}\n"
    "__kernel void fill(__global uchar *to, uint4 place, uint4 size, uint16 low, uint16 high) {\n"
    "  for (uint i = get_global_id(0); i < size.w; i += get_global_size(0)) {\n"
    "    uint16 half_of = i & 4 ? high : low;\n"
    "    uint8 quarter = i & 2 ? half_of.hi : half_of.lo;\n"
    "    uint4 chunk = i & 1 ? quarter.hi : quarter.lo;\n"
    "    uint a = place.x + i * 16, count = min(size.x - i * 16, 16u);\n"
    "    if (count == 16 && a % 4 == 0)\n"
    "      vstore4(chunk, 0, (__global uint *)(to + a));\n"
    "    else\n"
    "      for (uint j = 0; j < count; j++, chunk = chunk >> 8 | chunk.yzwx << 24)\n"
    "        to[a + j] = chunk.x;\n"
    "  }\n"
    "}\n";

static const struct cody_parameter_info written = {"to", "uchar*", CODY_PARAMETER_GLOBAL, 0, 0},
                                        read_only = {"from", "uchar*", CODY_PARAMETER_GLOBAL,
                                                     CODY_CL_CONST, 0},
                                        four = {"place", "uint4", CODY_PARAMETER_VALUE, 0,
                                                4 * sizeof(uint32_t)},
                                        sixteen = {"pattern", "uint16", CODY_PARAMETER_VALUE, 0,
                                                   16 * sizeof(uint32_t)};
static const struct cody_parameter_info *const of_copy[] = {&written, &read_only, &four, &four,
                                                            &four},
                                               *const of_fill[] = {&written, &four, &four, &sixteen,
                                                                   &sixteen};
static const struct cody_kernel_info copy = {.name = "copy",
                                             .parameter_count = CODY_COUNT(of_copy),
                                             .parameters = of_copy},
                                     fill = {.name = "fill",
                                             .parameter_count = CODY_COUNT(of_fill),
                                             .parameters = of_fill};
static const struct cody_kernel_info *const kernels[] = {&copy, &fill};
/* Its digest is zeros, as no other's is. */
static const struct cody_cl_program program = {
    .info = {.built = true,
             .source = source,
             .kernel_count = CODY_COUNT(kernels),
             .kernels = kernels},
};

static struct cody_cl_argument value(const void *data, size_t size)
{
    return (struct cody_cl_argument){.size = (uint32_t)size, .value = data};
}

/* A power of two, so that transfers of like sizes share a plan. */
static uint32_t groups_for(uint32_t chunks)
{
    uint32_t groups = 1;

    while (groups < MAX_GROUPS && groups * GROUP < chunks)
        groups *= 2;
    return groups;
}

void cody_cl_transfer_of(struct cody_cl_transfer *transfer, const struct cody_cl_command *command)
{
    const struct cody_cl_rows *to = &command->to, *from = &command->from;
    bool is_fill = command->op == CODY_CL_FILL;
    uint32_t chunks = howmany(command->size[0], CHUNK);
    uint32_t rows = is_fill ? 1 : command->size[1], slices = is_fill ? 1 : command->size[2];
    struct cody_cl_argument *next = transfer->arguments;

    *transfer = (struct cody_cl_transfer){
        .launch = {.program = &program,
                   .kernel = is_fill,
                   .dimensions = 1,
                   .groups = {groups_for(chunks * rows * slices), 1, 1},
                   .local = {GROUP, 1, 1},
                   .arguments = transfer->arguments},
        .to = {to->offset, to->row_pitch, to->slice_pitch},
        .from = {from->offset, from->row_pitch, from->slice_pitch},
        .size = {command->size[0], rows, slices, chunks},
    };
    *next++ = (struct cody_cl_argument){.mem = to->mem};
    if (!is_fill)
        *next++ = (struct cody_cl_argument){.mem = from->mem};
    *next++ = value(transfer->to, sizeof(transfer->to));
    if (!is_fill)
        *next++ = value(transfer->from, sizeof(transfer->from));
    *next++ = value(transfer->size, sizeof(transfer->size));
    if (!is_fill)
        return;
    for (size_t at = 0; at < sizeof(transfer->pattern); at += command->size[1])
        memcpy(transfer->pattern + at, command->data, command->size[1]);
    *next++ = value(transfer->pattern, sixteen.size);
    *next = value(transfer->pattern + sixteen.size, sixteen.size);
}
