/*
 * Usage: softmali-describe valhall|fma|add
 * Prints what a decoder makes of each instruction on standard input, a line of JSON each. The last
 * two are Bifrost's units.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "softmali/bifrost/instruction.h"
#include "softmali/valhall/instruction.h"

#define FIELD(of, name) printf("\"" #name "\": %d, ", (int)(of).name)

static void print_modifiers(const char *name, const struct softmali_alu *alu)
{
    printf("{\"name\": \"%s\", ", name);
    FIELD(*alu, rounding), FIELD(*alu, clamp), FIELD(*alu, condition), FIELD(*alu, result);
    FIELD(*alu, mux), FIELD(*alu, split), FIELD(*alu, saturate), FIELD(*alu, round_up);
    FIELD(*alu, arithmetic), FIELD(*alu, invert_result);
}

/* Starts a source's object. The caller adds where it comes from. */
static void print_source(const struct softmali_alu *alu, unsigned index)
{
    const struct softmali_source *source = &alu->sources[index];

    printf("%s{\"bits\": %u, \"elements\": \"", index ? ", " : "", source->type.bits);
    for (unsigned i = 0; i < alu->elements; i++)
        printf("%u", source->elements[i]);
    printf("\", \"abs\": %d, \"neg\": %d, \"not\": %d, ", source->abs, source->neg, source->invert);
}

static void print_refusal(const char *name)
{
    printf("{\"refused\": \"%s\"}\n", name);
}

static void describe_valhall(uint64_t word)
{
    struct valhall_instruction in;

    if (!softmali_valhall_parse(word, &in)) {
        print_refusal(in.opcode ? in.opcode->name : "");
        return;
    }
    print_modifiers(in.opcode->name, &in.alu);
    FIELD(in, ends), FIELD(in, destination), FIELD(in, halves), FIELD(in, data);
    FIELD(in, immediate), FIELD(in, atomic), FIELD(in, if_zero), FIELD(in, size);
    FIELD(in, sign_extends), FIELD(in, returns), FIELD(in, operand);
    printf("\"sources\": [");
    for (unsigned i = 0; i < in.alu.source_count; i++) {
        print_source(&in.alu, i);
        printf("\"origin\": %u, \"value\": %u}", in.sources[i].origin, in.sources[i].value);
    }
    puts("]}");
}

static void describe_bifrost(enum bifrost_unit unit, uint32_t word)
{
    struct bifrost_instruction in;

    if (!softmali_bifrost_parse(unit, word, &in)) {
        print_refusal(in.opcode ? in.opcode->name : "");
        return;
    }
    print_modifiers(in.opcode->name, &in.alu);
    FIELD(in, segment), FIELD(in, atomic), FIELD(in, if_zero), FIELD(in, sign_extends);
    FIELD(in, returns), FIELD(in, operand), FIELD(*in.opcode, code);
    printf("\"from\": \"%c%u\", \"to\": \"%c%u\", \"sources\": [", "usf"[in.alu.from.kind],
           in.alu.from.bits, "usf"[in.alu.to.kind], in.alu.to.bits);
    for (unsigned i = 0; i < in.alu.source_count; i++) {
        print_source(&in.alu, i);
        printf("\"place\": %u}", in.places[i]);
    }
    puts("]}");
}

int main(int argc, char **argv)
{
    uint64_t word;

    if (argc != 2)
        return 2;
    while (scanf("%" SCNx64, &word) == 1) {
        if (!strcmp(argv[1], "valhall"))
            describe_valhall(word);
        else
            describe_bifrost(strcmp(argv[1], "fma") ? BIFROST_ADD : BIFROST_FMA, word);
    }
    return 0;
}
