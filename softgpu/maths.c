#include "softgpu/maths.h"

#define HALF_NAN 0x7e00u
#define LN_2 0.693147180559945309417

/* Of a double that is neither zero nor infinite: its size is at least 2 to this. */
static int exponent_of(double value)
{
    return (int)softgpu_bits((union twice){value}.bits, 52, 11) - 1023;
}

uint32_t softgpu_half_to_float(uint32_t half)
{
    uint32_t sign = (half & 0x8000) << 16, size = half & 0x7fff;

    if (size >= HALF_INFINITY)
        return sign | FLOAT_INFINITY | size << 13;
    return sign | (size < 0x400 ? rounded(size * 0x1p-24) : (size << 13) + ((127 - 15) << 23));
}

uint32_t softgpu_float_to_half(uint32_t a, enum softgpu_rounding rounding)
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

    if (rounding == SOFTGPU_TO_EVEN)
        half += rest > 0.5 || (rest == 0.5 && half & 1);
    else
        half += away && rest > 0;
    return sign | SOFTGPU_MIN(half, HALF_INFINITY - !(away || rounding == SOFTGPU_TO_EVEN));
}

double softgpu_split(uint32_t a, enum softgpu_split range, int *exponent)
{
    double value = as_float(a);

    *exponent = 0;
    if (!is_ordinary(a))
        return value;
    int power = exponent_of(value) + 1;

    if (range == SOFTGPU_SPLIT_ROOT)
        power += power & 1;
    else if (range == SOFTGPU_SPLIT_LOG)
        power -= __builtin_fabs(value) < 0.75 * power_of_two(power);
    *exponent = range == SOFTGPU_SPLIT_ROOT ? power / 2 : power;
    return value * power_of_two(-power);
}

uint32_t softgpu_reciprocal_root(uint32_t a)
{
    int exponent;
    double mantissa = softgpu_split(a, SOFTGPU_SPLIT_ROOT, &exponent), root = 2.2 - 1.3 * mantissa;

    if (mantissa < 0)
        return FLOAT_NAN;
    if (!is_ordinary(a))
        return rounded(1 / mantissa);
    for (unsigned step = 0; step < 5; step++)
        root *= 1.5 - 0.5 * mantissa * root * root;
    return rounded(root * power_of_two(-exponent));
}

double softgpu_exp2(double power)
{
    static const double terms[] = {1. / 362880, 1. / 40320, 1. / 5040, 1. / 720, 1. / 120,
                                   1. / 24,     1. / 6,     1. / 2,    1,        1};
    int whole = (int)(power + 256.5) - 256;
    double sum = 0;

    for (unsigned i = 0; i < SOFTGPU_COUNT(terms); i++)
        sum = sum * ((power - whole) * LN_2) + terms[i];
    return sum * power_of_two(whole);
}

double softgpu_log2_slope(double mantissa)
{
    static const double terms[] = {1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1};
    /* ln(m) = 2 artanh(s), and the series' common factor s holds the m - 1. */
    double s = (mantissa - 1) / (mantissa + 1), sum = 0;

    for (unsigned i = 0; i < SOFTGPU_COUNT(terms); i++)
        sum = sum * s * s + terms[i];
    return 2 * sum / (mantissa + 1) / LN_2;
}

double softgpu_sine(double angle)
{
    double term = angle, sum = 0;

    for (unsigned n = 2; n < 20; n += 2) {
        sum += term;
        term *= -angle * angle / (n * (n + 1));
    }
    return sum;
}
