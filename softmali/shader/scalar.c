/*
 * The operations that are done a thread at a time. Transcendental ones are computed in double
 * precision and rounded once; silicon uses tables, and may differ in the last bits.
 */
#include "softmali/shader/arithmetic.h"

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : SOFTGPU_MIN(value, most);
}

static uint32_t add_saturated(uint32_t a, uint32_t b, int32_t type, int sign)
{
    if (type >= 0)
        return clamp((int64_t)a + sign * (int64_t)b, 0, (1ll << type) - 1);
    int64_t limit = 1ll << (-type - 1);

    return clamp((int32_t)a + sign * (int64_t)(int32_t)b, -limit, limit - 1);
}

static uint32_t reverse_bits(uint32_t a)
{
    a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
    a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
    return __builtin_bswap32((a & 0x0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f));
}

/* The float next to `exact`, in a direction other than to the nearest. */
static uint32_t round_directed(double exact, enum softgpu_rounding rounding)
{
    uint32_t bits = rounded(exact);
    double error = exact < 0 ? exact - as_float(bits) : as_float(bits) - exact;

    if (rounding == SOFTGPU_TO_EVEN)
        return bits;
    return rounds_away(rounding, exact < 0) ? bits + (error < 0) : bits - (error > 0);
}

static uint32_t fma_for_half(uint32_t a, uint32_t b, uint32_t c)
{
    double exact = sticky_fma(as_float(a), as_float(b), as_float(c));
    uint32_t bits = round_directed(exact, SOFTGPU_TO_ZERO);

    return bits | (as_float(bits) != exact);
}

static uint32_t exp2_fixed(uint32_t fixed, uint32_t scaled)
{
    double power = (int32_t)fixed * 0x1p-24, beyond = as_float(scaled) * 0x1p-24;

    if ((scaled & ~SIGN_BIT) > FLOAT_INFINITY)
        return FLOAT_NAN;
    /* The fixed-point form has saturated. */
    if (__builtin_fabs(beyond) >= 128)
        power = SOFTGPU_MIN(SOFTGPU_MAX(beyond, -200), 200);
    return rounded(softgpu_exp2(power));
}

static uint32_t log2_slope(uint32_t a)
{
    int exponent;
    double mantissa = softgpu_split(a, SOFTGPU_SPLIT_LOG, &exponent);

    if (!(mantissa >= 0))
        return FLOAT_NAN;
    if (!is_ordinary(a))
        return FLOAT_INFINITY;
    return rounded(softgpu_log2_slope(mantissa));
}

static uint32_t sine(uint32_t a)
{
    unsigned step = a % 32 > 16 ? 32 - a % 32 : a % 32;
    double sum = softgpu_sine(step * PI / 32);

    return rounded(a & 32 ? 0 - sum : sum);
}

uint32_t softmali_evaluate(enum softmali_code code, uint32_t a, uint32_t b, uint32_t c)
{
    int exponent;

    switch (code) {
    case OP_ADD_SATURATED:
    case OP_SUBTRACT_SATURATED:
        return add_saturated(a, b, (int32_t)c, code == OP_ADD_SATURATED ? 1 : -1);
    case OP_LEADING_ZEROS:
        return a ? __builtin_clz(a) : 32;
    case OP_COUNT_ONES:
        return softgpu_count_ones(a);
    case OP_REVERSE_BITS:
        return reverse_bits(a);
    case OP_INTEGER_TO_FLOAT:
        return round_directed(c ? (double)(int32_t)a : a, b);
    case OP_HALF_TO_FLOAT:
        return softgpu_half_to_float(a);
    case OP_FLOAT_TO_HALF:
        return softgpu_float_to_half(a, b);
    case OP_FMA_FOR_HALF:
        return fma_for_half(a, b, c);
    case OP_LDEXP:
        return rounded(as_float(a) * power_of_two((int32_t)b));
    case OP_MANTISSA:
        return rounded(softgpu_split(a, b, &exponent));
    case OP_EXPONENT:
        softgpu_split(a, b, &exponent);
        return exponent;
    case OP_RECIPROCAL_ROOT:
        return softgpu_reciprocal_root(a);
    case OP_EXP2:
        return exp2_fixed(a, b);
    case OP_LOG2_SLOPE:
        return log2_slope(a);
    case OP_SINE:
        return sine(a);
    default:
        return arithmetic(code, splat(a), splat(b), splat(c), 0)[0];
    }
}
