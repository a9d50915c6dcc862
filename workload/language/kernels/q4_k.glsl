// Q4_K and Q5_K: eight streams of 32 weights. Three words hold a six-bit scale and minimum for each.
#define RUNS 4
#define PAIRS 1
#define STEPS 8
#define PLACE(run, pair, side) (16 * run + 8 * side)
#define OFFSETS

void seek(inout Block b, int run, int pair) { b.low = b.at + 32 * run; }

void load_head(inout Block b) {
    b.head0 = WORD(0);
    b.head1 = WORD(1);
    b.head2 = WORD(2);
    b.head3 = WORD(3);
}

#ifdef Q4_K
#define FACTOR(side) (side == 0 ? 1. : .0625)
vec4 quant(Block b, int run, int pair, int side, int j, int e) {
    return byte_of(LOW(4 + j) & 0x0f0f0f0fu << 4 * side, e);
}
#else
#define FACTOR(side) 1.
vec4 quant(Block b, int run, int pair, int side, int j, int e) {
    uvec4 u = LOW(12 + j), fifth = WORD(4 + j);
    EACH_ROW u[r] = u[r] >> 4 * side & 0x0f0f0f0fu | fifth[r] >> 2 * run + side << 4 & 0x10101010u;
    return byte_of(u, e);
}
#endif

float six_bits(uint early, uint late, int run, int side) {
    uint four = run < 2 ? early & 0x3f3f3f3fu : late & 0x0f0f0f0fu | early >> 2 & 0x30303030u;
    return float(four >> 16 * (run & 1) >> 8 * side & 255u);
}

vec4 scale_of(Block b, int run, int pair, int side) {
    vec4 v;
    EACH_ROW v[r] = six_bits(b.head1[r], b.head3[r], run, side) * FACTOR(side);
    return v * half_of(b.head0, 0);
}

vec4 offset_of(Block b, int run, int pair, int side) {
    vec4 v;
    EACH_ROW v[r] = six_bits(b.head2[r], b.head3[r] >> 4, run, side);
    return v * -half_of(b.head0, 1);
}
