/*
 * The operations that are done a thread at a time. Transcendental ones are computed in double
 * precision and rounded once; silicon uses tables, and may differ in the last bits.
 */
#include "softmali/shader/arithmetic.h"

#define FLOAT_INFINITY 0x7f800000u
#define FLOAT_NAN 0x7fc00000u
#define HALF_INFINITY 0x7c00u
#define HALF_NAN 0x7e00u
#define LN_2 0.693147180559945309417
#define PI 3.14159265358979323846

union single {
    float value;
    uint32_t bits;
};

union twice {
    double value;
    uint64_t bits;
};

static float as_float(uint32_t bits)
{
    return (union single){.bits = bits}.value;
}

static uint32_t rounded(double value)
{
    return (union single){.value = (float)value}.bits;
}

static bool is_ordinary(uint32_t bits)
{
    return (bits & ~SIGN_BIT) && (bits & ~SIGN_BIT) < FLOAT_INFINITY;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : SOFTGPU_MIN(value, most);
}

static double power_of_two(int32_t exponent)
{
    return (union twice){.bits = (uint64_t)(1023 + clamp(exponent, -400, 400)) << 52}.value;
}

/* Of a double that is neither zero nor infinite: its size is at least 2 to this. */
static int exponent_of(double value)
{
    return (int)softgpu_bits((union twice){value}.bits, 52, 11) - 1023;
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

static bool rounds_away(enum softmali_rounding rounding, bool negative)
{
    return rounding == (negative ? SOFTMALI_DOWNWARD : SOFTMALI_UPWARD);
}

/* The float next to `exact`, in a direction other than to the nearest. */
static uint32_t round_directed(double exact, enum softmali_rounding rounding)
{
    uint32_t bits = rounded(exact);
    double error = exact < 0 ? exact - as_float(bits) : as_float(bits) - exact;

    if (rounding == SOFTMALI_TO_EVEN)
        return bits;
    return rounds_away(rounding, exact < 0) ? bits + (error < 0) : bits - (error > 0);
}

static uint32_t fma_for_half(uint32_t a, uint32_t b, uint32_t c)
{
    double exact = sticky_fma(as_float(a), as_float(b), as_float(c));
    uint32_t bits = round_directed(exact, SOFTMALI_TO_ZERO);

    return bits | (as_float(bits) != exact);
}

static uint32_t half_to_float(uint32_t half)
{
    uint32_t sign = (half & 0x8000) << 16, size = half & 0x7fff;

    if (size >= HALF_INFINITY)
        return sign | FLOAT_INFINITY | size << 13;
    return sign | (size < 0x400 ? rounded(size * 0x1p-24) : (size << 13) + ((127 - 15) << 23));
}

static uint32_t float_to_half(uint32_t a, enum softmali_rounding rounding)
{
    uint32_t sign = a >> 16 & 0x8000;
    bool away = rounds_away(rounding, sign);

    if (!is_ordinary(a))
        return sign | (!(a << 1)                           ? 0
                       : (a & ~SIGN_BIT) == FLOAT_INFINITY ? HALF_INFINITY
                                                           : HALF_NAN);
    double size = as_float(a & ~SIGN_BIT);
    int exponent = SOFTGPU_MAX(exponent_of(size), -14);
    double steps = size * power_of_two(10 - exponent), rest = steps - (uint32_t)steps;
    uint32_t half = ((exponent + 14) << 10) + (uint32_t)steps;

    if (rounding == SOFTMALI_TO_EVEN)
        half += rest > 0.5 || (rest == 0.5 && half & 1);
    else
        half += away && rest > 0;
    return sign | SOFTGPU_MIN(half, HALF_INFINITY - !(away || rounding == SOFTMALI_TO_EVEN));
}

/* Returns the mantissa. Zeros, infinities and NaNs are their own, with the exponent 0. */
static double split(uint32_t a, enum softmali_split range, int *exponent)
{
    double value = as_float(a);

    *exponent = 0;
    if (!is_ordinary(a))
        return value;
    int power = exponent_of(value) + 1;

    if (range == SOFTMALI_SPLIT_ROOT)
        power += power & 1;
    else if (range == SOFTMALI_SPLIT_LOG)
        power -= __builtin_fabs(value) < 0.75 * power_of_two(power);
    *exponent = range == SOFTMALI_SPLIT_ROOT ? power / 2 : power;
    return value * power_of_two(-power);
}

static uint32_t reciprocal_root(uint32_t a)
{
    int exponent;
    double mantissa = split(a, SOFTMALI_SPLIT_ROOT, &exponent), root = 2.2 - 1.3 * mantissa;

    if (mantissa < 0)
        return FLOAT_NAN;
    if (!is_ordinary(a))
        return rounded(1 / mantissa);
    for (unsigned step = 0; step < 5; step++)
        root *= 1.5 - 0.5 * mantissa * root * root;
    return rounded(root * power_of_two(-exponent));
}

static uint32_t exp2_fixed(uint32_t fixed, uint32_t scaled)
{
    static const double terms[] = {1. / 362880, 1. / 40320, 1. / 5040, 1. / 720, 1. / 120,
                                   1. / 24,     1. / 6,     1. / 2,    1,        1};
    double power = (int32_t)fixed * 0x1p-24, beyond = as_float(scaled) * 0x1p-24, sum = 0;

    if ((scaled & ~SIGN_BIT) > FLOAT_INFINITY)
        return FLOAT_NAN;
    /* The fixed-point form has saturated. */
    if (__builtin_fabs(beyond) >= 128)
        power = SOFTGPU_MIN(SOFTGPU_MAX(beyond, -200), 200);
    int whole = (int)(power + 256.5) - 256;

    for (unsigned i = 0; i < SOFTGPU_COUNT(terms); i++)
        sum = sum * ((power - whole) * LN_2) + terms[i];
    return rounded(sum * power_of_two(whole));
}

static uint32_t log2_slope(uint32_t a)
{
    static const double terms[] = {1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1};
    int exponent;
    double mantissa = split(a, SOFTMALI_SPLIT_LOG, &exponent), sum = 0;

    if (!(mantissa >= 0))
        return FLOAT_NAN;
    if (!is_ordinary(a))
        return FLOAT_INFINITY;
    /* ln(m) = 2 artanh(s), and the series' common factor s holds the m - 1. */
    double s = (mantissa - 1) / (mantissa + 1);

    for (unsigned i = 0; i < SOFTGPU_COUNT(terms); i++)
        sum = sum * s * s + terms[i];
    return rounded(2 * sum / (mantissa + 1) / LN_2);
}

static uint32_t sine(uint32_t a)
{
    unsigned step = a % 32 > 16 ? 32 - a % 32 : a % 32;
    double angle = step * PI / 32, term = angle, sum = 0;

    for (unsigned n = 2; n < 20; n += 2) {
        sum += term;
        term *= -angle * angle / (n * (n + 1));
    }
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
        return half_to_float(a);
    case OP_FLOAT_TO_HALF:
        return float_to_half(a, b);
    case OP_FMA_FOR_HALF:
        return fma_for_half(a, b, c);
    case OP_LDEXP:
        return rounded(as_float(a) * power_of_two((int32_t)b));
    case OP_MANTISSA:
        return rounded(split(a, b, &exponent));
    case OP_EXPONENT:
        split(a, b, &exponent);
        return exponent;
    case OP_RECIPROCAL_ROOT:
        return reciprocal_root(a);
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
