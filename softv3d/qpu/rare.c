/*
 * The operations that are done a lane at a time. Transcendental ones are computed in double
 * precision and rounded once; silicon's are less exact.
 */
#include "softgpu/floats.h"
#include "softv3d/qpu/threads.h"

#define HALF_MASK 0xffffu
#define QUAD 4u

static bool is_nan(uint32_t a)
{
    return (a & ~SIGN_BIT) > FLOAT_INFINITY;
}

static double within(double value, double most)
{
    return SOFTGPU_MAX(SOFTGPU_MIN(value, most), -most);
}

static uint32_t logarithm(uint32_t a)
{
    int exponent;
    double mantissa = softgpu_split(a, SOFTGPU_SPLIT_LOG, &exponent);

    if (!(mantissa >= 0))
        return FLOAT_NAN;
    if (!is_ordinary(a))
        return mantissa == 0 ? FLOAT_INFINITY | SIGN_BIT : FLOAT_INFINITY;
    return rounded(exponent + (mantissa - 1) * softgpu_log2_slope(mantissa));
}

static uint32_t to_half(uint32_t a)
{
    return softgpu_float_to_half(a, SOFTGPU_TO_EVEN);
}

/* Of the low halves. A product of two halves is exact as a float. */
static uint32_t combine_halves(enum qpu_code code, uint32_t a, uint32_t b)
{
    a = softgpu_half_to_float(a & HALF_MASK);
    b = softgpu_half_to_float(b & HALF_MASK);
    if (code == QPU_VFMULTIPLY)
        return to_half(rounded(as_float(a) * as_float(b)));
    return to_half(float_extreme(splat(a), splat(b), code == QPU_VFMAX)[0]);
}

static uint32_t swizzle(uint32_t a, enum qpu_unpack unpack)
{
    uint32_t low = unpack == QPU_LOW_TWICE ? a : a >> 16,
             high = unpack == QPU_HIGH_TWICE ? a >> 16 : a;

    return (low & HALF_MASK) | high << 16;
}

static uint32_t within_lane(enum qpu_code code, uint32_t a, uint32_t b)
{
    switch (code) {
    case QPU_RECIPROCAL_ROOT:
        return softgpu_reciprocal_root(a);
    case QPU_RECIPROCAL_ROOT_OF_SIZE:
        return softgpu_reciprocal_root(a & ~SIGN_BIT);
    case QPU_EXP2:
        return is_nan(a) ? FLOAT_NAN : rounded(softgpu_exp2(within(as_float(a), 200)));
    case QPU_LOG2:
        return logarithm(a);
    case QPU_SINE:
        return is_nan(a) ? FLOAT_NAN
                         : rounded(softgpu_sine(within(as_float(a), 0.5) * PI)) | (a & SIGN_BIT);
    case QPU_LEADING_ZEROS:
        return a ? __builtin_clz(a) : 32;
    case QPU_PACK_LOW:
        return (b & ~HALF_MASK) | to_half(a);
    case QPU_PACK_HIGH:
        return (b & HALF_MASK) | to_half(a) << 16;
    case QPU_PACK_BOTH:
        return to_half(a) | to_half(b) << 16;
    case QPU_SWIZZLE:
        return swizzle(a, b);
    default:
        return combine_halves(code, a, b) | combine_halves(code, a >> 16, b >> 16) << 16;
    }
}

static uint32_t across_lanes(enum qpu_code code, const uint32_t *a, uint32_t by, unsigned lane)
{
    unsigned quad = lane - lane % QUAD, step = code == QPU_DERIVE_X ? 1 : 2;

    switch (code) {
    case QPU_DERIVE_X:
    case QPU_DERIVE_Y:
        return rounded(as_float(a[lane | step]) - as_float(a[lane & ~step]));
    case QPU_FIRST_OF:
        for (unsigned before = 0; before < lane; before++)
            if (a[before])
                return 0;
        return a[lane] & 1;
    case QPU_BROADCAST:
        return a[0];
    case QPU_BROADCAST_QUADS:
        return a[quad];
    case QPU_ROTATE:
        return a[(lane - by) % SOFTV3D_LANES];
    case QPU_ROTATE_QUADS:
        return a[quad + (lane - by) % QUAD];
    default:
        return a[lane];
    }
}

/* It can only take lanes out. */
static void set_lanes(struct softv3d_thread *thread, const uint32_t *flags)
{
    for (unsigned lane = 0; lane < SOFTV3D_LANES; lane++)
        if (!(thread->rows[QPU_ROW_LANE_FLAGS][lane] &= flags[lane]))
            thread->lanes &= ~(1u << lane);
}

void softv3d_apply_rare(struct softv3d_thread *thread, const struct softv3d_op *op)
{
    const uint32_t *a = softv3d_row(thread, op->a), *b = softv3d_row(thread, op->b);
    uint32_t results[SOFTV3D_LANES];

    if (op->code == QPU_SET_LANES)
        set_lanes(thread, a);
    for (unsigned lane = 0; lane < SOFTV3D_LANES; lane++)
        results[lane] = op->code < QPU_DERIVE_X ? within_lane(op->code, a[lane], b[lane])
                                                : across_lanes(op->code, a, b[0], lane);
    __builtin_memcpy(softv3d_row(thread, op->d), results, sizeof(results));
}
