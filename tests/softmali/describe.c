/* Prints what the decoder makes of each Valhall instruction on standard input, a line of JSON each.
 */
#include <inttypes.h>
#include <stdio.h>

#include "softmali/valhall/instruction.h"

static void print_source(const struct valhall_instruction *in, unsigned index)
{
    const struct softmali_source *source = &in->alu.sources[index];

    printf("%s{\"origin\": %u, \"value\": %u, \"bits\": %u, \"elements\": \"", index ? ", " : "",
           in->sources[index].origin, in->sources[index].value, source->type.bits);
    for (unsigned i = 0; i < in->opcode->elements; i++)
        printf("%u", source->elements[i]);
    printf("\", \"abs\": %d, \"neg\": %d, \"not\": %d}", source->abs, source->neg, source->invert);
}

static void describe(const struct valhall_instruction *in)
{
#define FIELD(name) printf("\"" #name "\": %d, ", (int)in->name)
#define MODIFIER(name) printf("\"" #name "\": %d, ", (int)in->alu.name)
    printf("{\"name\": \"%s\", ", in->opcode->name);
    FIELD(ends), FIELD(destination), FIELD(halves), FIELD(data), FIELD(immediate);
    MODIFIER(rounding), MODIFIER(clamp), MODIFIER(condition), MODIFIER(result), MODIFIER(mux), MODIFIER(split);
    FIELD(atomic), MODIFIER(saturate), MODIFIER(round_up), MODIFIER(arithmetic), MODIFIER(invert_result);
    FIELD(if_zero), FIELD(size), FIELD(sign_extends), FIELD(returns), FIELD(operand);
    printf("\"sources\": [");
    for (unsigned i = 0; i < in->alu.source_count; i++)
        print_source(in, i);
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
