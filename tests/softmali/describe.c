/* Prints what the decoder makes of each Valhall instruction on standard input, a line of JSON each.
 */
#include <inttypes.h>
#include <stdio.h>

#include "softmali/valhall/instruction.h"

static void print_source(const struct valhall_instruction *in, const struct valhall_source *source)
{
    printf("%s{\"origin\": %u, \"value\": %u, \"bits\": %u, \"elements\": \"",
           source == in->sources ? "" : ", ", source->origin, source->value, source->type.bits);
    for (unsigned i = 0; i < in->opcode->elements; i++)
        printf("%u", source->elements[i]);
    printf("\", \"abs\": %d, \"neg\": %d, \"not\": %d}", source->abs, source->neg, source->invert);
}

static void describe(const struct valhall_instruction *in)
{
#define FIELD(name) printf("\"" #name "\": %d, ", (int)in->name)
    printf("{\"name\": \"%s\", ", in->opcode->name);
    FIELD(ends), FIELD(destination), FIELD(halves), FIELD(data), FIELD(immediate);
    FIELD(rounding), FIELD(clamp), FIELD(condition), FIELD(result), FIELD(mux), FIELD(split);
    FIELD(atomic), FIELD(saturate), FIELD(round_up), FIELD(arithmetic), FIELD(invert_result);
    FIELD(if_zero), FIELD(size), FIELD(sign_extends), FIELD(returns), FIELD(operand);
    printf("\"sources\": [");
    for (unsigned i = 0; i < in->source_count; i++)
        print_source(in, &in->sources[i]);
    puts("]}");
}

int main(void)
{
    struct valhall_instruction in;
    uint64_t word;

    while (scanf("%" SCNx64, &word) == 1) {
        if (softmali_valhall_parse(word, &in))
            describe(&in);
        else
            printf("{\"refused\": \"%s\"}\n", in.opcode ? in.opcode->name : "");
    }
    return 0;
}
