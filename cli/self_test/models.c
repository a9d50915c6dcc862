#include "cli/self_test/models.h"

#include <math.h>
#include <stdint.h>

#include "base/memory.h"
#include "proto/core/types.h"

#define GLSL(...) #__VA_ARGS__
#define GROUP SELF_TEST_GROUP

float *self_test_numbers(size_t count, unsigned seed)
{
    float *numbers = cody_alloc(count, sizeof(*numbers));
    uint32_t state = seed;

    for (size_t i = 0; i < count; i++) {
        state = state * 1664525u + 1013904223u;
        numbers[i] = (float)(state >> 24) / 128 - 1;
    }
    return numbers;
}

static double dot(const float *a, const float *b, size_t b_stride, size_t count)
{
    double sum = 0;

    for (size_t k = 0; k < count; k++)
        sum += (double)a[k] * b[k * b_stride];
    return sum;
}

/* An image of 18 by 18 becomes 8 planes of 16 by 16. */
static double convolve(const struct self_test_operands *in, unsigned i)
{
    double sum = 0;

    for (unsigned row = 0; row < 3; row++)
        sum += dot(&in->x[(i / 16 % 16 + row) * 18 + i % 16], &in->w[i / 256 * 9 + row * 3], 1, 3);
    return fmax(sum, 0);
}

static double pool(const struct self_test_operands *in, unsigned i)
{
    const float *at = &in->x[i / 8 * 32 + i % 8 * 2];

    return fmaxf(fmaxf(at[0], at[1]), fmaxf(at[16], at[17]));
}

static double connect(const struct self_test_operands *in, unsigned i)
{
    return tanh(dot(in->x, &in->w[i], 64, 512) / 32);
}

/* Over each workgroup's values, and scaled so that their mean is 1. */
static double soften(const struct self_test_operands *in, unsigned i)
{
    double sum = 0;

    for (unsigned k = 0; k < GROUP; k++)
        sum += expf(in->x[i - i % GROUP + k]);
    return expf(in->x[i]) / sum * GROUP;
}

/* 64 tokens of 16 numbers get a query, a key and a value of 16 each. */
static double project(const struct self_test_operands *in, unsigned i)
{
    return dot(&in->x[i / 48 * 16ul], &in->w[i % 48], 48, 16);
}

static double score(const struct self_test_operands *in, unsigned i)
{
    return dot(&in->x[i / 64 * 48ul], &in->x[i % 64 * 48 + 16], 1, 16) / 8;
}

static double attend(const struct self_test_operands *in, unsigned i)
{
    return dot(&in->x[i / 16 * 64ul], &in->first[32 + i % 16], 48, 64) / 64;
}

static double normalise(const struct self_test_operands *in, unsigned i)
{
    const float *token = &in->x[i - i % 16];

    return in->x[i] / sqrt(dot(token, token, 1, 16) / 16 + 0.01);
}

/* From all over 4 MiB, which takes several page tables. */
static double look_up(const struct self_test_operands *in, unsigned i)
{
    return in->x[i * 2654435761u >> 12];
}

/* The ninth smallest of 17: the greatest that at most eight are below. */
static double find_median(const struct self_test_operands *in, unsigned i)
{
    float median = -1;

    for (unsigned j = 0; j < 17; j++) {
        unsigned below = 0;

        for (unsigned k = 0; k < 17; k++)
            below += in->x[i + k] < in->x[i + j];
        median = below <= 8 ? fmaxf(median, in->x[i + j]) : median;
    }
    return median;
}

static double count_up(const struct self_test_operands *in, unsigned i)
{
    unsigned count = 0;

    for (unsigned k = 0; k < GROUP; k++)
        count += (unsigned)(in->x[i - i % GROUP + k] * 32 + 32) == i % GROUP;
    return count;
}

/* clang-format off */
static const struct self_test_layer convolution = {"convolution", 2048, GLSL(
    float value(uint i) {
        float sum = 0.0;
        for (uint k = 0u; k < 9u; k++)
            sum += x[(i / 16u % 16u + k / 3u) * 18u + i % 16u + k % 3u] * w[i / 256u * 9u + k];
        return max(sum, 0.0);
    }), convolve};

static const struct self_test_layer pooling = {"pooling", 512, GLSL(
    float value(uint i) {
        uint at = i / 8u * 32u + i % 8u * 2u;
        return max(max(x[at], x[at + 1u]), max(x[at + 16u], x[at + 17u]));
    }), pool};

static const struct self_test_layer dense = {"dense", 64, GLSL(
    float value(uint i) {
        float sum = 0.0;
        for (uint k = 0u; k < 512u; k++)
            sum += x[k] * w[k * 64u + i];
        return tanh(sum / 32.0);
    }), connect};

/* Workgroup storage and a barrier. */
#define SOFTMAX(count) {"softmax", count, GLSL(                                                    \
    shared float powers[64];                                                                       \
    float value(uint i) {                                                                          \
        float sum = 0.0;                                                                           \
        powers[i % 64u] = exp(x[i]);                                                               \
        barrier();                                                                                 \
        for (uint k = 0u; k < 64u; k++)                                                            \
            sum += powers[k];                                                                      \
        return powers[i % 64u] / sum * 64.0;                                                       \
    }), soften}

static const struct self_test_layer classes = SOFTMAX(64), attention = SOFTMAX(4096);

static const struct self_test_layer projection = {"projection", 3072, GLSL(
    float value(uint i) {
        float sum = 0.0;
        for (uint k = 0u; k < 16u; k++)
            sum += x[i / 48u * 16u + k] * w[k * 48u + i % 48u];
        return sum;
    }), project};

static const struct self_test_layer scores = {"scores", 4096, GLSL(
    float value(uint i) {
        float sum = 0.0;
        for (uint k = 0u; k < 16u; k++)
            sum += x[i / 64u * 48u + k] * x[i % 64u * 48u + 16u + k];
        return sum / 8.0;
    }), score};

static const struct self_test_layer mixture = {"mixture", 1024, GLSL(
    float value(uint i) {
        float sum = 0.0;
        for (uint k = 0u; k < 64u; k++)
            sum += x[i / 16u * 64u + k] * first[k * 48u + 32u + i % 16u];
        return sum / 64.0;
    }), attend};

static const struct self_test_layer norm = {"norm", 1024, GLSL(
    float value(uint i) {
        float sum = 0.0;
        for (uint k = i - i % 16u; k < i - i % 16u + 16u; k++)
            sum += x[k] * x[k];
        return x[i] * inversesqrt(sum / 16.0 + 0.01);
    }), normalise};

static const struct self_test_layer lookup = {"lookup", 1088, GLSL(
    float value(uint i) {
        return x[i * 2654435761u >> 12];
    }), look_up};

/*
 * An insertion sort: thread storage, and threads that diverge. Mesa evaluates both sides of the &&,
 * so the element before the first has to exist.
 */
static const struct self_test_layer median = {"median", 1024, GLSL(
    float value(uint i) {
        float sorted[96];
        uint base = i % 64u + 1u;
        for (uint k = 0u; k < 17u; k++) {
            uint at = base + k;
            for (; at > base && sorted[at - 1u] > x[i + k]; at--)
                sorted[at] = sorted[at - 1u];
            sorted[at] = x[i + k];
        }
        return sorted[base + 8u];
    }), find_median};

/* Atomics. */
static const struct self_test_layer histogram = {"histogram", 1024, GLSL(
    shared uint bins[64];
    float value(uint i) {
        bins[i % 64u] = 0u;
        barrier();
        atomicAdd(bins[uint(x[i] * 32.0 + 32.0) % 64u], 1u);
        barrier();
        return float(bins[i % 64u]);
    }), count_up};
/* clang-format on */

static const struct self_test_model models[] = {
    {"classifier", 18 * 18, {&convolution, &pooling, &dense, &classes}},
    {"transformer", 64 * 16, {&projection, &scores, &attention, &mixture, &norm}},
    {"statistics", 1u << 20, {&lookup, &median, &histogram}},
};

const struct self_test_model *self_test_model(size_t index)
{
    return index < CODY_COUNT(models) ? &models[index] : NULL;
}
