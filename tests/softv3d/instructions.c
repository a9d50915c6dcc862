/* What each operation, flag, branch and lookup gives, with each width of host vector. */
#include <math.h>
#include <string.h>

#include "tests/softv3d/bench.h"

#define LANES 16u
#define MOST 14u
#define BEFORE 0x12345678u
#define DATA BENCH_ADDRESS(BENCH_DATA)
#define MORE_DATA BENCH_ADDRESS(BENCH_MORE_DATA)

#define ONE 0x3f800000u
#define TWO 0x40000000u
#define THREE 0x40400000u
#define HALF 0x3f000000u
#define TWO_AND_A_HALF 0x40200000u
#define MINUS 0x80000000u
#define INFINITE 0x7f800000u
#define NOT_A_NUMBER 0x7fc00000u

static const char *const widths[] = {"vectors=128", "vectors=256", "vectors=512"};

/*
 * Runs a body with `a` in r0, `b` in r1, BEFORE in r2 and the lane's index in r3, and leaves each
 * lane's r2 in the data page. The body's own uniforms are 100, 101 and so on.
 */
static void run_body(struct bench *bench, const uint64_t *body, uint32_t a, uint32_t b)
{
    static const uint64_t end[] = {MOVE(TMUD, R2), MOVE(TMUA, A) | RF_A(10), END};
    uint64_t code[32 + MOST] = {LANE_INDEX(TO(R3)) | LDUNIFRF(10), SHIFT_LEFT(11, R3, B) | SMALL(2),
                                ADD(10, A, B) | RF_A(10) | RF_B(11) | LDUNIFRF(TO(R0)),
                                NOP | LDUNIFRF(TO(R1)), NOP | LDUNIFRF(TO(R2))};
    unsigned count = 5;

    for (unsigned i = 0; i < MOST && body[i]; i++)
        code[count++] = body[i];
    memcpy(code + count, end, sizeof(end));
    bench_write_code(bench, code, sizeof(code));
    BENCH_WRITE_UNIFORMS(bench, DATA, a, b, BEFORE, 100, 101, 102, 103);
    if (!bench_run(bench))
        fail_msg("%s", softgpu_last_fault(bench->gpu));
}

struct example {
    uint64_t body[MOST];
    uint32_t a, b, result;
    uint32_t step; /* from each lane's result to the next one's */
};

static void check(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count * SOFTGPU_COUNT(widths); i++) {
        const struct example *example = &examples[i % count];
        struct bench *bench = bench_open(SOFTGPU_FULL, widths[i / count]);

        run_body(bench, example->body, example->a, example->b);
        for (unsigned lane = 0; lane < LANES; lane++) {
            uint32_t got = bench->pages[BENCH_DATA][lane],
                     expected = example->result + lane * example->step;

            if (expected == NOT_A_NUMBER ? (got & ~MINUS) <= INFINITE : got != expected)
                fail_msg("example %zu gives %#x in lane %u, and not %#x", i % count, got, lane,
                         expected);
        }
        bench_close(bench);
    }
}

#define CHECK(examples) check(examples, SOFTGPU_COUNT(examples))
#define EXAMPLE(first, second, expected, ...) {{__VA_ARGS__}, first, second, expected, 0}
#define BINARY(opcode, a, b, result) EXAMPLE(a, b, result, ON_ADD(opcode, TO(R2), R0, R1))
#define SWAPPED(opcode, a, b, result) EXAMPLE(a, b, result, ON_ADD(opcode, TO(R2), R1, R0))
#define UNARY(opcode, mux, a, result) EXAMPLE(a, 0, result, ON_ADD(opcode, TO(R2), R0, mux))
#define PRODUCT(opcode, mux, a, b, result)                                                         \
    EXAMPLE(a, b, result, ON_MULTIPLY(opcode, TO(R2), R0, mux))

TEST(integers)
{
    static const struct example examples[] = {
        BINARY(56, -1u, 3, 2),                  /* add */
        BINARY(60, 1, 3, -2u),                  /* sub */
        BINARY(120, -1u, 3, -1u),               /* min */
        BINARY(121, -1u, 3, 3),                 /* max */
        BINARY(122, -1u, 3, 3),                 /* umin */
        BINARY(123, -1u, 3, -1u),               /* umax */
        BINARY(124, 3, -1u, MINUS),             /* shl */
        BINARY(125, MINUS, 33, 0x40000000),     /* shr */
        BINARY(126, MINUS, 4, 0xf8000000),      /* asr */
        BINARY(127, 0x12345678, 8, 0x78123456), /* ror */
        BINARY(127, 0x12345678, 0, 0x12345678),
        BINARY(181, 12, 10, 8),     /* and */
        BINARY(182, 12, 10, 14),    /* or */
        BINARY(183, 12, 10, 6),     /* xor */
        UNARY(186, 0, 5, ~5u),      /* not */
        UNARY(186, 1, 5, -5u),      /* neg */
        UNARY(252, 3, 0x10000, 15), /* clz */
        UNARY(252, 3, 0, 32),
        PRODUCT(1, R1, 2, 3, 5),                       /* add */
        PRODUCT(2, R1, 2, 3, -1u),                     /* sub */
        PRODUCT(3, R1, 0xff000002, 0x800000, 1 << 24), /* umul24 */
        PRODUCT(9, R1, 0x01ffffff, 3, -3u),            /* smul24 */
        EXAMPLE(0x9abcdef1, 0x87654321, 0x9abcdef1u * 0x87654321u, MULTOP(R0, R1),
                UMUL24(TO(R2), R0, R1)),
        EXAMPLE(0x01000002, 3, 6, MULTOP(R0, R1), UMUL24(3, R0, R1), UMUL24(TO(R2), R0, R1)),
        EXAMPLE(0, 0, -16u, MOVE(TO(R2), B) | SMALL(-16)),
        EXAMPLE(0, 0, 0x43000000, MOVE(TO(R2), B) | SIGNAL(15) | 47),
        {{MOVE(TO(R2), R3)}, .step = 1},
    };

    CHECK(examples);
}

TEST(floats)
{
    static const struct example examples[] = {
        BINARY(5, ONE, TWO, THREE),                 /* fadd */
        BINARY(5, 1, 2, 3),                         /* subnormals are kept */
        SWAPPED(5, ONE, TWO, THREE),                /* faddnf */
        BINARY(0, ONE | MINUS, TWO | MINUS, THREE), /* of both sizes */
        BINARY(69, ONE, THREE, TWO | MINUS),        /* fsub */
        BINARY(197, THREE, ONE, TWO),               /* fcmp */
        BINARY(133, ONE, TWO, ONE),                 /* fmin */
        BINARY(133, 0, MINUS, MINUS),
        BINARY(133, NOT_A_NUMBER, TWO, TWO),
        SWAPPED(133, ONE, TWO, TWO),                     /* fmax */
        PRODUCT(21, R1, TWO, HALF | MINUS, ONE | MINUS), /* fmul */
        PRODUCT(21, R1, INFINITE, 0, NOT_A_NUMBER),
        PRODUCT(14, 0, TWO | MINUS, 0, TWO),                  /* fmov of the size */
        UNARY(245, 0, TWO_AND_A_HALF, TWO),                   /* fround */
        UNARY(245, 4, TWO_AND_A_HALF | MINUS, TWO | MINUS),   /* ftrunc */
        UNARY(246, 0, TWO_AND_A_HALF | MINUS, THREE | MINUS), /* ffloor */
        UNARY(246, 4, TWO_AND_A_HALF, THREE),                 /* fceil */
        UNARY(245, 3, 0x3fc00000, 2),                         /* ftoin */
        UNARY(245, 7, TWO_AND_A_HALF | MINUS, -2u),           /* ftoiz */
        UNARY(245, 7, INFINITE, INT32_MAX),
        UNARY(246, 3, 0x4f400000, 0xc0000000), /* ftouz */
        UNARY(246, 3, TWO | MINUS, 0),
        UNARY(252, 0, -2u, TWO | MINUS), /* itof */
        UNARY(252, 4, -1u, 0x4f800000),  /* utof */
        /* A product is rounded before it is added: (1 + 2^-12)^2 - (1 + 2^-11) is not 2^-24. */
        EXAMPLE(0x3f800800, 0xbf801000, 0, FMULTIPLY(3, R0, R0),
                ON_ADD(5, TO(R2), R1, A) | RF_A(3)),
    };

    CHECK(examples);
}

TEST(halves)
{
    static const struct example examples[] = {
        BINARY(53, ONE, TWO | MINUS, 0xc0003c00),           /* vfpack */
        BINARY(53, 0x3f801000, 0x477ff000, 0x7c003c00),     /* to even, and to infinity */
        BINARY(11, 0xffff3c00, 0x4000ffff, THREE),          /* fadd of a low and a high half */
        BINARY(21, ONE, ONE, 0x12344000),                   /* into the low half */
        BINARY(37, ONE, ONE, 0x40005678),                   /* into the high half */
        BINARY(176, 0x3c004200, 0x40004000, 0x3c004000),    /* vfmin */
        BINARY(244, 0x3c004200, 0x40004000, 0x42004000),    /* vfmax, swapped */
        PRODUCT(4, R1, 0x3c004200, 0x40004000, 0x40004600), /* vfmul */
        PRODUCT(5, R1, TWO, 0x3c004000, 0x40004400),        /* with a float twice */
        PRODUCT(6, R1, 0x3c004200, 0x3c003c00, 0x42004200), /* the low half twice */
        PRODUCT(7, R1, 0x3c004200, 0x40004000, 0x40004000), /* the high half twice */
        PRODUCT(14, 2, 0x8001, 0, 0xb3800000),              /* fmov of a subnormal half */
        PRODUCT(14, 3, 0xfc000000, 0, INFINITE | MINUS),
        PRODUCT(14, 2, 0x7e00, 0, NOT_A_NUMBER),
        PRODUCT(14, 5, THREE, 0, 0x12344200),  /* into the low half */
        PRODUCT(15, 1, THREE, 0, 0x42005678),  /* into the high half */
        UNARY(249, 7, 0x4200, 3),              /* ftoiz of a low half */
        UNARY(254, 1, 0x41000000, 0x12344000), /* ffloor of a high half, into the low */
    };

    CHECK(examples);
}

TEST(the_functions_at_their_edges)
{
    static const struct example examples[] = {
        UNARY(186, 5, MINUS, INFINITE | MINUS), /* recip */
        UNARY(186, 5, INFINITE, 0),
        UNARY(188, 3, 0, INFINITE), /* rsqrt */
        UNARY(188, 3, INFINITE, 0),
        UNARY(188, 3, ONE | MINUS, NOT_A_NUMBER),
        UNARY(188, 7, 0x40800000, HALF),    /* rsqrt2 */
        UNARY(188, 4, INFINITE | MINUS, 0), /* exp */
        UNARY(188, 4, 0x43000000, INFINITE),
        UNARY(188, 4, NOT_A_NUMBER, NOT_A_NUMBER),
        UNARY(188, 5, 0, INFINITE | MINUS), /* log */
        UNARY(188, 5, ONE, 0),
        UNARY(188, 5, INFINITE, INFINITE),
        UNARY(188, 5, ONE | MINUS, NOT_A_NUMBER),
        UNARY(188, 6, THREE | MINUS, ONE | MINUS), /* sin */
        EXAMPLE(TWO, 0, HALF, MOVE(SFU_RECIP, R0), NOP, MOVE(TO(R2), R4)),
        EXAMPLE(ONE, 0, TWO, MOVE(SFU_RECIP + 2, R0), NOP, MOVE(TO(R2), R4)),
    };

    CHECK(examples);
}

static double exact(unsigned mux, double x)
{
    return mux == 3 ? 1 / sqrt(x) : mux == 4 ? exp2(x) : mux == 5 ? log2(x) : sin(x * M_PI);
}

TEST(the_functions_are_within_one_unit_in_the_last_place)
{
    static const float least[] = {[3] = 1e-3f, -120, 1e-3f, -0.5f},
                       most[] = {[3] = 9, 120, 4, 0.5f};
    struct bench *bench = bench_open(SOFTGPU_FULL, "");

    for (unsigned mux = 3; mux <= 6; mux++) {
        for (unsigned i = 0; i <= 500; i++) {
            float x = least[mux] + (most[mux] - least[mux]) * (float)i / 500, result;
            uint32_t bits;

            memcpy(&bits, &x, sizeof(x));
            run_body(bench, (const uint64_t[]){ON_ADD(188, TO(R2), R0, mux), 0}, bits, 0);
            memcpy(&result, bench->pages[BENCH_DATA], sizeof(result));
            assert_true(fabs(result - exact(mux, x)) <= fabs(exact(mux, x)) * 0x1.1p-24);
        }
    }
    bench_close(bench);
}

#define READ_A ON_ADD(187, TO(R2), 4, 0)
#define SET 0x10001u
#define TESTS(opcode, test, a, b, flag)                                                            \
    EXAMPLE(a, b, flag, ON_ADD(opcode, NOWHERE, R0, R1) | FLAGS(test), READ_A)
#define PUSH_ZERO(source) MOVE(NOWHERE, source) | MULTIPLY_TEST(PUSH_Z)
#define UPDATES(update, a, b, flag)                                                                \
    EXAMPLE(a, b, flag, PUSH_ZERO(R0), MOVE(NOWHERE, R1) | MULTIPLY_TEST(update), READ_A)

TEST(flags)
{
    static const struct example examples[] = {
        TESTS(183, PUSH_Z, 5, 5, SET),
        TESTS(183, PUSH_Z, MINUS, 0, 0),
        TESTS(60, PUSH_N, 1, 2, SET),
        TESTS(60, PUSH_C, 1, -1u, SET),
        TESTS(60, PUSH_C, 1, 1, 0),
        TESTS(56, PUSH_C, -1u, 1, SET),
        TESTS(56, PUSH_C, -2u, 1, 0),
        TESTS(120, PUSH_C, 1, -1u, SET),
        TESTS(120, PUSH_C, 1, 1, 0),
        TESTS(122, PUSH_C, 1, -1u, 0),
        /* fcmp: equal, less, and less or equal */
        TESTS(197, PUSH_Z, INFINITE, INFINITE, SET),
        TESTS(197, PUSH_Z, MINUS, 0, SET),
        TESTS(197, PUSH_N, ONE, TWO, SET),
        TESTS(197, PUSH_N, ONE, ONE, 0),
        TESTS(197, PUSH_C, ONE, ONE, SET),
        TESTS(197, PUSH_C, TWO, ONE, 0),
        TESTS(197, PUSH_Z, NOT_A_NUMBER, NOT_A_NUMBER, 0),
        TESTS(197, PUSH_N, NOT_A_NUMBER, ONE, 0),
        TESTS(197, PUSH_C, ONE, NOT_A_NUMBER, 0),
        TESTS(5, PUSH_Z, MINUS, MINUS, SET),
        TESTS(5, PUSH_N, MINUS, MINUS, 0),
        UPDATES(AND_Z, 0, 0, SET),
        UPDATES(AND_Z, 0, 1, 0),
        UPDATES(AND_Z, 1, 0, 0),
        UPDATES(AND_NOT_Z, 0, 1, SET),
        UPDATES(AND_NOT_Z, 0, 0, 0),
        UPDATES(NOR_NOT_Z, 1, 0, SET),
        UPDATES(NOR_NOT_Z, 0, 0, 0),
        UPDATES(NOR_NOT_Z, 1, 1, 0),
        UPDATES(NOR_Z, 1, 1, SET),
        UPDATES(NOR_Z, 1, 0, 0),
        UPDATES(AND_N, 0, MINUS, SET),
        /* vflna, vflb, vflnb, flapush, flbpush and flpop */
        EXAMPLE(1, 0, SET, PUSH_ZERO(R0), ON_ADD(187, TO(R2), 5, 0)),
        EXAMPLE(0, 1, SET, PUSH_ZERO(R0), PUSH_ZERO(R1), ON_ADD(187, TO(R2), 6, 0)),
        EXAMPLE(0, 1, 0, PUSH_ZERO(R0), PUSH_ZERO(R1), ON_ADD(187, TO(R2), 7, 0)),
        EXAMPLE(0, 1, 7, PUSH_ZERO(R0), ON_ADD(186, TO(R2), R1, 2)),
        EXAMPLE(0, 1, 7, PUSH_ZERO(R0), PUSH_ZERO(R1), ON_ADD(186, TO(R2), R1, 3)),
        UNARY(186, 4, 7, 1),
        EXAMPLE(0, 9, 9, PUSH_ZERO(R0), MOVE(TO(R2), R1) | MULTIPLY_IF(IF_A)),
        EXAMPLE(0, 9, BEFORE, PUSH_ZERO(R0), MOVE(TO(R2), R1) | MULTIPLY_IF(IF_NOT_A)),
        EXAMPLE(0, 9, 18, PUSH_ZERO(R0), PUSH_ZERO(R1), ADD(TO(R2), R1, R1) | ADD_IF(IF_B)),
        EXAMPLE(0, 9, BEFORE, PUSH_ZERO(R0), PUSH_ZERO(R1), ADD(TO(R2), R1, R1) | ADD_IF(IF_NOT_B)),
        EXAMPLE(0, 0, SET, PUSH_ZERO(R0), SWITCH, READ_A),
    };

    CHECK(examples);
}

TEST(an_instruction_reads_everything_before_it_writes_anything)
{
    static const struct example examples[] = {
        EXAMPLE(5, 3, -2u, ADD_PART(182, TO(R0), R1, R1) | MULTIPLY_PART(15, TO(R1), R0, 7),
                SUBTRACT(TO(R2), R0, R1)),
        EXAMPLE(5, 3, 5, ADD_PART(56, TO(R0), R1, R1) | MULTIPLY_PART(15, TO(R2), R0, 7)),
        EXAMPLE(ONE, TWO, TWO, ADD_PART(5, TO(R0), R0, R1) | MULTIPLY_PART(21, TO(R2), R0, R1)),
        EXAMPLE(ONE, TWO, THREE, ADD_PART(5, TO(R2), R0, R1) | MULTIPLY_PART(21, TO(R0), R1, R1)),
        EXAMPLE(0, 9, 9, PUSH_ZERO(R0),
                ADD_PART(56, NOWHERE, R1, R1) | MULTIPLY_PART(15, TO(R2), R1, 7) |
                    MULTIPLY_IF(IF_A) | FLAGS(PUSH_Z)),
        EXAMPLE(0, 0, 100, NOP | LDUNIF, MOVE(TO(R2), R5) | LDUNIF),
    };

    CHECK(examples);
}

TEST(across_lanes)
{
    static const struct {
        uint64_t body[MOST];
        uint32_t lanes[LANES];
    } examples[] = {
        {{MOVE(TO(R2), R3) | ROTATE(1)}, {15, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}},
        {{MOVE(3, R3), MOVE(TO(R5), B) | SMALL(-1), MOVE(TO(R2), A) | RF_A(3) | ROTATE(0)},
         {1, 2, 3, 0, 5, 6, 7, 4, 9, 10, 11, 8, 13, 14, 15, 12}},
        {{MOVE(TO(R5), R3), MOVE(TO(R2), R5)},
         {0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12}},
        {{ADD(R5REP, R3, B) | SMALL(3), MOVE(TO(R2), R5)},
         {3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3}},
        /* fdx and fdy, of squares that are subnormal floats */
        {{UMUL24(TO(R3), R3, R3), ON_ADD(247, TO(R2), R3, 0)},
         {1, 1, 5, 5, 9, 9, 13, 13, 17, 17, 21, 21, 25, 25, 29, 29}},
        {{UMUL24(TO(R3), R3, R3), ON_ADD(247, TO(R2), R3, 4)},
         {4, 8, 4, 8, 20, 24, 20, 24, 36, 40, 36, 40, 52, 56, 52, 56}},
        /* flafirst and flnafirst */
        {{SUBTRACT(NOWHERE, B, R3) | SMALL(2) | FLAGS(PUSH_N), ON_ADD(187, TO(R2), 7, 2)},
         {0, 0, 0, 1}},
        {{PUSH_ZERO(R3), ON_ADD(187, TO(R2), 0, 3)}, {0, 1}},
        /* setmsf and msf */
        {{AND(TO(R3), R3, B) | SMALL(9), ON_ADD(186, NOWHERE, R3, 6), ON_ADD(187, TO(R2), 0, 2),
          ADD(TO(R2), R2, B) | SMALL(1)},
         {0, 2, 0, 2, 0, 2, 0, 2, 9, 10, 9, 10, 9, 10, 9, 10}},
    };

    for (size_t i = 0; i < SOFTGPU_COUNT(examples); i++) {
        struct bench *bench = bench_open(SOFTGPU_FULL, "");

        run_body(bench, examples[i].body, 0, 0);
        assert_memory_equal(bench->pages[BENCH_DATA], examples[i].lanes, sizeof(examples[i].lanes));
        bench_close(bench);
    }
}

#define COUNT ADD(TO(R2), R2, B) | SMALL(1)
/* Flag A is set in the lanes below `lanes`. The delay slots count 3, and what may be skipped 1. */
#define BRANCHES(condition, lanes, taken)                                                          \
    EXAMPLE(lanes, 0, BEFORE + 4 - (taken), SUBTRACT(NOWHERE, R3, R0) | FLAGS(PUSH_N),             \
            BRANCH(condition, 1), COUNT, COUNT, COUNT, COUNT)
#define BODY(index) (BENCH_ADDRESS(BENCH_CODE) + 8 * (5 + (index)))
#define UNIFORM(index) (BENCH_ADDRESS(BENCH_UNIFORMS) + 4 * (index))

TEST(branches_and_uniforms)
{
    static const struct example examples[] = {
        BRANCHES(ALWAYS, 0, true),
        BRANCHES(FIRST_A, 1, true),
        BRANCHES(FIRST_A, 0, false),
        BRANCHES(FIRST_NOT_A, 1, false),
        BRANCHES(FIRST_NOT_A, 0, true),
        BRANCHES(ALL_A, 16, true),
        BRANCHES(ALL_A, 15, false),
        BRANCHES(ANY_NOT_A, 15, true),
        BRANCHES(ANY_NOT_A, 16, false),
        BRANCHES(ANY_A, 1, true),
        BRANCHES(ANY_A, 0, false),
        BRANCHES(ALL_NOT_A, 0, true),
        BRANCHES(ALL_NOT_A, 1, false),
        /* A loop, whose condition is read before its delay slots change it. */
        EXAMPLE(5, 0, BEFORE + 5, SUBTRACT(TO(R0), R0, B) | SMALL(1) | FLAGS(PUSH_Z),
                BRANCH(ANY_NOT_A, -5), COUNT, PUSH_ZERO(R1), NOP),
        EXAMPLE(BODY(6), 0, BEFORE + 1, MOVE(3, R0), BRANCH_TO(REGISTER, ALWAYS) | RF_A(3), NOP,
                NOP, NOP, COUNT, COUNT),
        EXAMPLE(0, 0, BEFORE + 1, BRANCH(ALWAYS, BODY(5) / 8) ^ RELATIVE << 12, NOP, NOP, NOP,
                COUNT, COUNT),
        /* A call that reads the link, and a return. */
        EXAMPLE(0, 0, BODY(4) + 1, BRANCH(ALWAYS, 4) | AND_LINK, NOP, NOP, NOP, BRANCH(ALWAYS, 4),
                COUNT, NOP, NOP, BRANCH_TO(LINK, ALWAYS), ON_ADD(187, TO(R2), 3, 0), NOP, NOP),
        /* A branch takes its uniform even if it is not taken. The offset 100 leads beyond the rest.
         */
        EXAMPLE(1, 0, 101, PUSH_ZERO(R0), BRANCH(ALL_A, 0) | AND_UNIFORMS(RELATIVE), NOP, NOP, NOP,
                NOP | LDUNIFRF(TO(R2))),
        EXAMPLE(0, 0, 0, PUSH_ZERO(R0), BRANCH(ALL_A, 0) | AND_UNIFORMS(RELATIVE), NOP, NOP, NOP,
                NOP | LDUNIFRF(TO(R2))),
        /* From a register's second lane, without its low three bits. */
        EXAMPLE(UNIFORM(6), 0, 102, ADD(3, R0, A) | RF_A(11),
                BRANCH(ALWAYS, 0) | AND_UNIFORMS(REGISTER) | RF_A(3), NOP, NOP, NOP,
                NOP | LDUNIFRF(TO(R2))),
        EXAMPLE(UNIFORM(6), 0, 103, MOVE(UNIFA, R0), NOP | LDUNIF, NOP, NOP, NOP | LDUNIFARF(3),
                NOP | LDUNIFARF(TO(R2))),
        EXAMPLE(UNIFORM(6), UNIFORM(4), 102, MOVE(UNIFA, R0), NOP, NOP, NOP,
                MOVE(UNIFA, R1) | LDUNIFARF(TO(R2))),
    };

    CHECK(examples);
}

/* The first lookup at an instruction goes the slow way, so each of these runs as two batches. */
static void check_lookup(const char *width, unsigned words, uint32_t first, uint32_t stride)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, width);
    const uint32_t *copies = bench->pages[BENCH_DATA];
    uint32_t configuration = TMU_CONFIGURATION(15, words == 1 ? 7 : words);
    uint64_t code[32] = {LANE_INDEX(TO(R3)) | LDUNIFRF(TO(R0)),
                         UMUL24(TO(R0), R0, R3) | LDUNIF,
                         ADD(TMUAU, R0, R5),
                         SHIFT_LEFT(TO(R1), A, B) | SMALL(4),
                         ADD(TO(R1), R1, R3),
                         SHIFT_LEFT(TO(R1), R1, B) | SMALL(4),
                         NOP | LDUNIF};
    unsigned count = 7;

    for (unsigned i = 0; i < words; i++) {
        code[count++] = NOP | LDTMU(3);
        code[count++] = MOVE(TMUD, A) | RF_A(3);
    }
    memcpy(code + count, (const uint64_t[]){ADD(TMUAU, R1, R5), END}, 8 * sizeof(*code));
    bench_write_code(bench, code, sizeof(code));
    BENCH_WRITE_UNIFORMS(bench, 4 * stride, MORE_DATA + 4 * first, configuration, DATA,
                         configuration);
    for (unsigned i = 0; i < BENCH_WORDS; i++)
        bench->pages[BENCH_MORE_DATA][i] = i + 1;
    bench_grid(bench, LANES, 2, 1);
    assert_true(bench_run(bench));
    for (unsigned i = 0; i < 2 * LANES * 4; i++) {
        uint32_t at = first + i / 4 % LANES * stride, word = i % 4;

        assert_int_equal(copies[i], word < words ? at - at % 4 + (at + word) % 4 + 1 : 0);
    }
    bench_close(bench);
}

TEST(a_lookups_words_wrap_round_within_sixteen_bytes)
{
    for (size_t width = 0; width < SOFTGPU_COUNT(widths); width++)
        for (unsigned words = 1; words <= 4; words++)
            for (uint32_t first = 0; first < 4; first++)
                for (uint32_t stride = 0; stride <= 4; stride++)
                    check_lookup(widths[width], words, first, stride);
}

/* The first lane alone makes a lookup at a word that holds `old`, with `b` as its data. */
static void check_word(uint32_t configuration, unsigned data, uint32_t old, uint32_t b,
                       uint32_t result, uint32_t new)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");
    const uint64_t body[] = {PUSH_ZERO(R3),
                             MOVE(TMUC, R0),
                             data > 0 ? MOVE(TMUD, R1) : NOP,
                             data > 1 ? MOVE(TMUD, R2) : NOP,
                             SHIFT_LEFT(TO(R0), B, B) | SMALL(8),
                             ADD(TO(R0), R0, R0),
                             ADD(TMUA, R0, A) | RF_A(10) | ADD_IF(IF_A),
                             result == BEFORE ? NOP : NOP | LDTMU(TO(R2)),
                             0};

    bench->pages[BENCH_MORE_DATA][0] = old;
    run_body(bench, body, configuration, b);
    assert_int_equal(bench->pages[BENCH_DATA][0], result);
    assert_int_equal(bench->pages[BENCH_MORE_DATA][0], new);
    assert_int_equal(bench->pages[BENCH_MORE_DATA][1], 0);
    bench_close(bench);
}

TEST(atomics)
{
    /* add, sub, xchg, cmpxchg, umin, umax, smin, smax, and, or, xor; then inc, dec and not */
    static const uint32_t with_data[] = {-1u, -11u, 5, 0, 5, -6u, -6u, 5, 0, -1u, -1u},
                          without[] = {-5u, -7u, 5};

    for (unsigned operation = 0; operation < SOFTGPU_COUNT(with_data); operation++)
        if (operation != 3)
            check_word(TMU_CONFIGURATION(operation, 7), 1, -6u, 5, -6u, with_data[operation]);
    check_word(TMU_CONFIGURATION(9, 7), 1, 6, 5, 6, 7);
    for (unsigned i = 0; i < SOFTGPU_COUNT(without); i++)
        check_word(TMU_CONFIGURATION(8 + i, 7), 0, -6u, 0, -6u, without[i]);
    check_word(TMU_CONFIGURATION(3, 2), 2, 5, 5, 5, BEFORE);
    check_word(TMU_CONFIGURATION(3, 2), 2, 6, 5, 6, 6);
}

TEST(bytes_and_halves)
{
    check_word(TMU_CONFIGURATION(15, 0), 0, 0x1189ab, 0, 0xffffffab, 0x1189ab);
    check_word(TMU_CONFIGURATION(15, 1), 0, 0x1189ab, 0, 0xffff89ab, 0x1189ab);
    check_word(TMU_CONFIGURATION(15, 5), 0, 0x1189ab, 0, 0xab, 0x1189ab);
    check_word(TMU_CONFIGURATION(15, 6), 0, 0x1189ab, 0, 0x89ab, 0x1189ab);
    check_word(TMU_CONFIGURATION(15, 5), 1, 0x1189ab, 0x765432, BEFORE, 0x118932);
    check_word(TMU_CONFIGURATION(15, 6), 1, 0x1189ab, 0x765432, BEFORE, 0x115432);
}

TEST(a_lookup_for_quads_takes_in_a_lanes_neighbours)
{
    struct bench *bench = bench_open(SOFTGPU_FULL, "");
    const uint64_t body[] = {PUSH_ZERO(R3), MOVE(TMUC, R0), MOVE(TMUD, R2),
                             ADD(TMUA, R1, A) | RF_A(11) | ADD_IF(IF_A), 0};

    run_body(bench, body, 0xffffff7f, MORE_DATA);
    assert_int_equal(bench->pages[BENCH_MORE_DATA][3], BEFORE);
    assert_int_equal(bench->pages[BENCH_MORE_DATA][4], 0);
    bench_close(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers),
        cmocka_unit_test(floats),
        cmocka_unit_test(halves),
        cmocka_unit_test(the_functions_at_their_edges),
        cmocka_unit_test(the_functions_are_within_one_unit_in_the_last_place),
        cmocka_unit_test(flags),
        cmocka_unit_test(an_instruction_reads_everything_before_it_writes_anything),
        cmocka_unit_test(across_lanes),
        cmocka_unit_test(branches_and_uniforms),
        cmocka_unit_test(a_lookups_words_wrap_round_within_sixteen_bytes),
        cmocka_unit_test(atomics),
        cmocka_unit_test(bytes_and_halves),
        cmocka_unit_test(a_lookup_for_quads_takes_in_a_lanes_neighbours),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
