/* Reads a QPU instruction in hexadecimal from each line, and prints its parts in Mesa's notation.
 */
#include <stdio.h>
#include <stdlib.h>

#include "softv3d/qpu/program.h"

static void print_destination(unsigned destination)
{
    static const char *const names[64] = {
        "r0",     "r1",    "r2",  "r3",         "r4",
        "r5",     "-",     "tlb", [14] = "vpm", [QPU_SYNCB - QPU_R0] = "syncb",
        "recip",  "rsqrt", "exp", "log",        "sin",
        "rsqrt2",
    };

    if (destination < QPU_R0)
        printf("rf%u", destination);
    else
        fputs(names[destination - QPU_R0] ? names[destination - QPU_R0] : "?", stdout);
}

static void print_source(const struct qpu_instruction *instruction, unsigned mux)
{
    unsigned b = instruction->registers[1];

    if (mux < QPU_MUX_A)
        printf("r%u", mux);
    else if (mux == QPU_MUX_B && instruction->signals & QPU_SMALL_IMMEDIATE)
        printf(b < 32 ? "%d" : "%#x", softv3d_small_immediate(b));
    else
        printf("rf%u", instruction->registers[mux - QPU_MUX_A]);
}

static void print_operation(const struct qpu_instruction *instruction,
                            const struct qpu_operation *operation)
{
    static const char *const conditions[] = {"", ".ifa", ".ifb", ".ifna", ".ifnb"};
    static const char *const updates[] = {"push", "and", "andn", "norn", "nor"};
    static const char *const packs[] = {"", ".l", ".h"};
    static const char *const unpacks[] = {"", ".abs", ".l", ".h", ".ff", ".ll", ".hh", ".swp"};

    printf("%s%s", operation->name, conditions[operation->condition]);
    if (operation->test)
        printf(".%s%c", updates[operation->update], " znc"[operation->test]);
    if (operation->code == QPU_NOP)
        return;
    putchar(' ');
    print_destination(operation->destination);
    fputs(packs[operation->pack], stdout);
    for (unsigned i = 0; i < operation->source_count; i++) {
        fputs(", ", stdout);
        print_source(instruction, operation->muxes[i]);
        fputs(unpacks[operation->unpacks[i]], stdout);
    }
}

static void print_signals(const struct qpu_instruction *instruction)
{
    static const char *const names[] = {"thrsw",  "ldvary",   "ldtmu",   "ldtlb",     "ldtlbu",
                                        "ldunif", "ldunifrf", "ldunifa", "ldunifarf", "wrtmuc"};

    for (unsigned i = 0; i < SOFTGPU_COUNT(names); i++) {
        if (instruction->signals >> i & 1)
            printf("; %s", names[i]);
        if ((instruction->signals & QPU_ADDRESSED) >> i & 1) {
            putchar('.');
            print_destination(instruction->signal_destination);
        }
    }
}

static void print_branch(const struct qpu_instruction *instruction)
{
    static const char *const conditions[] = {"",      "",       ".a0",   ".na0",
                                             ".alla", ".anyna", ".anya", ".allna"};
    static const char *const voters[] = {"", "p", "q"}, *const uniforms[] = {"a:unif", "r:unif",
                                                                             "lri"};
    const struct qpu_branch *branch = &instruction->branch;

    printf("b%s%s%s ", branch->uniforms_target == QPU_TO_NONE ? "" : "u",
           conditions[branch->condition], voters[branch->voters]);
    if (branch->code_target == QPU_TO_REGISTER)
        print_source(instruction, QPU_MUX_A);
    else if (branch->code_target == QPU_TO_LINK)
        fputs("lri", stdout);
    else
        printf(branch->code_target == QPU_TO_ABSOLUTE ? "zero_addr+0x%08x" : "%d",
               instruction->offset);
    if (branch->uniforms_target == QPU_TO_REGISTER)
        printf(", rf%u", instruction->registers[0]);
    else if (branch->uniforms_target != QPU_TO_NONE)
        printf(", %s", uniforms[branch->uniforms_target]);
}

int main(void)
{
    for (char line[32]; fgets(line, sizeof(line), stdin);) {
        struct qpu_instruction instruction;

        if (!softv3d_decode(strtoull(line, NULL, 16), &instruction)) {
            puts("invalid\tinvalid");
            continue;
        }
        if (instruction.is_branch) {
            print_branch(&instruction);
        } else {
            print_operation(&instruction, &instruction.add);
            fputs("; ", stdout);
            print_operation(&instruction, &instruction.multiply);
            print_signals(&instruction);
        }
        const char *refused = softv3d_unsimulated(&instruction);

        printf("\t%s\n", refused ? refused : "");
    }
    return 0;
}
