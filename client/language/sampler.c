#include "client/language/sampler.h"

#define LOG2_E 1.4426950408889634
#define LN_2 0.6931471805599453
#define MIN_EXPONENT (-200.)
#define SERIES_TERMS 9

struct candidates {
    const float *logits;
    float top;
    uint32_t *order;
    uint32_t first, end; /* of those that are kept, in `order` */
};

bool cody_sampling_is_valid(const struct cody_sampling *sampling)
{
    return __builtin_isfinite(sampling->temperature) && sampling->temperature >= 0 &&
           sampling->top_p > 0 && sampling->top_p <= 1;
}

/* Of x <= 0, to eight digits. */
static double exponential(double x)
{
    double power = x * LOG2_E, sum = 1;

    if (power < MIN_EXPONENT)
        return 0;
    int whole = (int)(power - .5);
    double rest = (power - whole) * LN_2;
    union {
        uint64_t bits;
        double number;
    } scale = {(uint64_t)(1023 + whole) << 52};

    for (int term = SERIES_TERMS; term; term--)
        sum = 1 + sum * rest / term;
    return sum * scale.number;
}

/* SplitMix64's output number `position`, as a fraction below 1. */
static double draw(const uint32_t seed[2], uint32_t position)
{
    uint64_t z = ((uint64_t)seed[1] << 32 | seed[0]) + (position + 1ull) * 0x9e3779b97f4a7c15u;

    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static double weight_of(const struct candidates *c, uint32_t id, double temperature)
{
    return exponential(((double)c->logits[id] - c->top) / temperature);
}

static double total_weight(const struct candidates *c, double temperature)
{
    double total = 0;

    for (uint32_t i = c->first; i < c->end; i++)
        total += weight_of(c, c->order[i], temperature);
    return total;
}

static bool is_likelier(const float *logits, uint32_t one, uint32_t other)
{
    return logits[one] > logits[other] || (logits[one] == logits[other] && one < other);
}

static void sift(const struct candidates *c, uint32_t count, uint32_t at)
{
    uint32_t sinking = c->order[at];

    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_likelier(c->logits, c->order[child + 1], c->order[child]);
        if (!is_likelier(c->logits, c->order[child], sinking))
            break;
        c->order[at] = c->order[child];
    }
    c->order[at] = sinking;
}

/* What is before `first` is a heap. Its likeliest joins those that are kept. */
static void keep_next(struct candidates *c)
{
    uint32_t next = c->order[0];

    c->order[0] = c->order[--c->first];
    c->order[c->first] = next;
    if (c->first)
        sift(c, c->first, 0);
}

static void narrow(struct candidates *c, const struct cody_sampling *sampling)
{
    uint32_t top_k = sampling->top_k < c->end ? sampling->top_k : 0;

    if (!top_k && sampling->top_p == 1)
        return;
    for (uint32_t i = c->end / 2; i--;)
        sift(c, c->end, i);
    double total = top_k ? 0 : total_weight(c, 1), sum = 0;
    uint32_t kept = 0;

    for (c->first = c->end; c->end - c->first < top_k;)
        keep_next(c);
    total += total_weight(c, 1);
    while (kept < (top_k ? top_k : c->end) && sum < sampling->top_p * total) {
        if (!top_k)
            keep_next(c);
        sum += weight_of(c, c->order[c->end - ++kept], 1);
    }
    c->first = c->end - kept;
}

bool cody_sample(const float *logits, uint32_t count, const struct cody_sampling *sampling,
                 uint32_t position, uint32_t *order, uint32_t *id)
{
    *id = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!__builtin_isfinite(logits[i]))
            return false;
        *id = logits[i] > logits[*id] ? i : *id;
        order[i] = i;
    }
    if (sampling->temperature == 0)
        return true;
    struct candidates c = {logits, logits[*id], order, 0, count};

    narrow(&c, sampling);
    double left = draw(sampling->seed, position) * total_weight(&c, sampling->temperature);

    for (uint32_t i = c.end; i-- > c.first;) {
        if ((left -= weight_of(&c, order[i], sampling->temperature)) < 0) {
            *id = order[i];
            break;
        }
    }
    return true;
}
