/* The instructions and edge cases that no GLSL kernel makes Mesa emit, encoded by hand. */
#include <math.h>
#include <string.h>

#include "softmali/shader/program.h"
#include "tests/softmali/bench.h"

/* r4 = f(r0, r1, r2, r3), as many as it takes. */
#define ONE(opcode, secondary) (WORD(opcode, 4) | (secondary) << 16)
#define TWO(opcode, secondary) (ONE(opcode, secondary) | 1 << 8)
#define THREE(opcode, secondary) (WORD(opcode, 4) | (uint64_t)(secondary) << 24 | 2 << 16 | 1 << 8)
#define FOUR(opcode) THREE(opcode, 3)
#define AT(bit, value) ((uint64_t)(value) << (bit))
/* Halves in their usual order: for widened sources, and for swizzled ones. */
#define WIDENED (AT(36, 2) | AT(26, 2))
#define SWIZZLED (AT(28, 2) | AT(26, 2))
#define SHIFT_BY_B0 AT(26, 4)

static const struct {
    const char *name;
    uint64_t word;
    uint32_t sources[4], expected;
} cases[] = {
    {"IADD.v2u16", TWO(0xa1, 0) | WIDENED, {0x0001ffff, 0x00010002}, 0x00020001},
    {"IADD.v4s8.saturate", TWO(0xaa, 0) | AT(30, 1), {0x7f80017f, 0x01ff01ff}, 0x7f80027e},
    {"ISUB.v4u8.saturate", TWO(0xa2, 1) | AT(30, 1), {0x0510ff00, 0x06010100}, 0x000ffe00},
    {"ISUB.s32.saturate", TWO(0xa8, 1) | AT(30, 1), {0x80000001, 5}, 0x80000000},
    {"ISUB.s32 a, b.h1", TWO(0xa8, 1) | AT(26, 3), {1, 0xfffe0000}, 3},
    {"IMUL.v2i16", TWO(0xa1, 10) | WIDENED, {0x0100ffff, 0x01010003}, 0x0100fffd},
    {"HADD.u32", TWO(0xa0, 11), {0xffffffff, 2}, 0x80000000},
    {"HADD.v2s16.rhadd", TWO(0xa9, 11) | WIDENED | AT(30, 1), {0xfffd7fff, 0x00007ffe}, 0xffff7fff},
    {"IADD_IMM.v4i8", WORD(0x112, 4) | AT(8, 0x010203ff), {0x10203001}, 0x11223300},
    {"IABS.v4s8", ONE(0x91, 10), {0xff05f000}, 0x01051000},
    {"CLZ.v2u16", ONE(0x91, 5) | AT(28, 2), {0x00100000}, 0x000b0010},
    {"RSHIFT_OR.v2i16.signed",
     THREE(0xb5, 1) | AT(36, 2) | SHIFT_BY_B0 | AT(34, 1),
     {0x80004000, 20, 1},
     0xf8000401},
    {"LSHIFT_XOR.v4i8.not_result",
     THREE(0xb6, 0x102) | SHIFT_BY_B0 | AT(30, 1),
     {0x81020304, 1, 0xff},
     0xfdfbf908},
    {"ICMP_OR.v4s8.lt.m1",
     THREE(0xfa, 0) | AT(32, 4) | AT(30, 2),
     {0xff010000, 0x00000100, 1},
     0xff00ffff},
    {"ICMP_AND.u32.gt.f1", THREE(0xf0, 1) | AT(32, 1) | AT(30, 1), {0x80000000, 1, 9}, 0x3f800000},
    {"FCMP_OR.f32.gtlt NaN", THREE(0xf4, 0) | AT(32, 6), {0x7fc00000, 0}, 0},
    {"FCMP_OR.v2f16.ne.f1",
     THREE(0xf5, 0) | SWIZZLED | AT(32, 3) | AT(30, 1),
     {0x7e008000, 0x7e000000},
     0x3c000000},
    {"CSEL.v2s16.lt",
     FOUR(0x159) | AT(32, 4),
     {0xffff0002, 0x00000001, 0xaaaabbbb, 0xccccdddd},
     0xaaaadddd},
    {"CSEL.f32.eq", FOUR(0x154), {0x80000000, 0, 1, 2}, 1},
    {"MUX.v4i8.int_zero",
     THREE(0xba, 0) | AT(32, 1),
     {0x11111111, 0x22222222, 0x00ff0001},
     0x11221122},
    {"MUX.i32.neg", THREE(0xb8, 0), {1, 2, 0x80000000}, 1},
    {"MUX.i32.bit", THREE(0xb8, 0) | AT(32, 3), {0xaaaa, 0x5555, 0xff00}, 0xaa55},
    {"MKVEC.v2i8 a.b3, b.b1",
     THREE(0xbd, 0) | AT(38, 3) | AT(36, 1),
     {0x11000000, 0x2200, 0x4433},
     0x44332211},
    {"V2S8_TO_V2F16 a.b23", ONE(0x90, 3) | AT(36, 14), {0x02ff0000}, 0x4000bc00},
    {"V2F16_TO_V2U16.rtz", ONE(0x90, 30) | AT(28, 2) | AT(30, 3), {0x7c00bc00}, 0xffff0000},
    {"F32_TO_S32.rte", ONE(0x90, 12), {0x40200000}, 2},
    {"F32_TO_S32.rtz NaN", ONE(0x90, 12) | AT(30, 3), {0x7fc00000}, 0},
    {"F32_TO_S32.rtz 2^40", ONE(0x90, 12) | AT(30, 3), {0x53800000}, 0x7fffffff},
    {"U32_TO_F32.rtz", ONE(0x90, 25) | AT(30, 3), {0xffffffff}, 0x4f7fffff},
    {"S32_TO_F32.rtn", ONE(0x90, 9) | AT(30, 2), {0xfeffffff}, 0xcb800001},
    {"V2F32_TO_V2F16.rtz", TWO(0xa5, 4) | AT(30, 3), {0x3f803fff, 0x49742400}, 0x7bff3c01},
    {"FMIN.f32 NaN", TWO(0xa4, 2), {0x3f800000, 0x7fc00000}, 0x3f800000},
    {"FMAX.f32 zeros", TWO(0xa4, 3), {0x80000000, 0}, 0},
    {"FMA.f32 is fused", THREE(0xb2, 0), {0x3f800001, 0x3f7ffffe, 0xbf800000}, 0xa8800000},
    {"FMA.v2f16 rounds once", THREE(0xb3, 0), {0x3e00, 0x3c03, 0x0001}, 0x3e053e05},
    {"FLUSH.v2f16.ftz", ONE(0x98, 1) | AT(28, 2) | AT(10, 1), {0x040083ff}, 0x04008000},
    {"FREXPM.f32 subnormal", ONE(0x99, 0), {3}, 0x3f400000},
    {"FREXPE.f32.sqrt", ONE(0x99, 2) | AT(24, 1), {0x42000000}, 3},
    {"MOV.i32 r4.h1", ONE(0x91, 0) & ~AT(46, 1), {0x12345678}, 0x1234cafe},
    {"LD_BUFFER.i8.w0", WORD(0x6a, 4) | AT(36, 6) | ZERO << 8, {5, 0x8000}, 0xffffff80},
    {"LD_BUFFER.i24", WORD(0x6a, 4) | AT(27, 2) | ZERO << 8, {5, 0x44332211}, 0x443322},
};

TEST(each_gives_its_value_on_every_width_of_vector)
{
    const char *const widths[] = {"vectors=128", "vectors=256", "vectors=512"};

    for (unsigned width = 0; width < SOFTGPU_COUNT(widths); width++) {
        struct bench *bench = bench_open("g57-a523", SOFTGPU_FULL, widths[width]);

        for (unsigned i = 0; i < SOFTGPU_COUNT(cases); i++) {
            const uint64_t code[] = {LOAD_FOUR(0, ZERO), ADD_IMMEDIATE(4, ZERO, 0xcafe),
                                     cases[i].word, ADDRESS_OF(0, ZERO), STORE(4, 0) | END};

            memcpy(bench->pages[BENCH_DATA], cases[i].sources, sizeof(cases[i].sources));
            if (bench_run(bench, code, sizeof(code)) != EXCEPTION_DONE ||
                bench->pages[BENCH_DATA][0] != cases[i].expected)
                fail_msg("%s gave %#x; %s", cases[i].name, bench->pages[BENCH_DATA][0],
                         softgpu_last_fault(bench->gpu));
        }
        bench_close(bench);
    }
}

static uint32_t bits_of(float value)
{
    uint32_t bits;

    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static float evaluate(enum softmali_code code, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t bits = softmali_evaluate(code, a, b, c);
    float value;

    memcpy(&value, &bits, sizeof(value));
    return value;
}

TEST(every_half_converts_both_ways_and_ties_go_to_even)
{
    for (uint32_t half = 0; half < 0x7c00; half++) {
        float value =
            ldexpf((half & 0x3ff) | (half >= 0x400) << 10, SOFTGPU_MAX((int)half >> 10, 1) - 25);
        float next = half == 0x7bff ? 65536 : evaluate(OP_HALF_TO_FLOAT, half + 1, 0, 0);
        uint32_t middle = bits_of((value + next) / 2);

        assert_int_equal(softmali_evaluate(OP_HALF_TO_FLOAT, half, 0, 0), bits_of(value));
        assert_int_equal(softmali_evaluate(OP_FLOAT_TO_HALF, bits_of(-value), 0, 0), half | 0x8000);
        assert_int_equal(softmali_evaluate(OP_FLOAT_TO_HALF, middle, 0, 0), half + half % 2);
        assert_int_equal(softmali_evaluate(OP_FLOAT_TO_HALF, middle + 1, 0, 0), half + 1);
        assert_int_equal(softmali_evaluate(OP_FLOAT_TO_HALF, middle - 1, SOFTGPU_UPWARD, 0),
                         half + 1);
    }
}

static void assert_within_one_unit(float value, double exact)
{
    assert_in_range(bits_of(value), bits_of((float)exact) - 1, bits_of((float)exact) + 1);
}

TEST(functions_agree_with_the_c_library)
{
    for (uint32_t bits = 1; bits < 0x7f800000; bits += 20011) {
        float x = evaluate(OP_MOVE, bits, 0, 0), y = (float)(bits % 9973) / -77, z = -x * y;
        double mantissa = evaluate(OP_MANTISSA, bits, SOFTGPU_SPLIT_LOG, 0);
        int32_t fixed = (int32_t)(bits * 2);

        assert_within_one_unit(evaluate(OP_RECIPROCAL_ROOT, bits, 0, 0), 1 / sqrt((double)x));
        assert_within_one_unit(evaluate(OP_EXP2, fixed, 0, 0), exp2(fixed * 0x1p-24));
        if (mantissa != 1)
            assert_within_one_unit(evaluate(OP_LOG2_SLOPE, bits, 0, 0),
                                   log2(mantissa) / (mantissa - 1));
        assert_true(evaluate(OP_FMA, bits, bits_of(y), bits_of(z)) == fmaf(x, y, z));
        assert_true(evaluate(OP_FROUND, bits_of(-x), SOFTGPU_DOWNWARD, 0) == floorf(-x));
        assert_true(evaluate(OP_FROUND, bits, SOFTGPU_TO_EVEN, 0) == rintf(x));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gives_its_value_on_every_width_of_vector),
        cmocka_unit_test(every_half_converts_both_ways_and_ties_go_to_even),
        cmocka_unit_test(functions_agree_with_the_c_library),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
