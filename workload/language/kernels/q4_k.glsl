// Q4_K and Q5_K: eight streams of 32 weights. Three words hold a six-bit scale and minimum for each.
#define STEPS 8
#define CHUNK_OF(run, pair) (PAIRS * run + pair)
#define PLACE(run, pair, side) 16 * CHUNK_OF(run, pair) + 8 * side
#define OFFSETS

#ifdef Q4_K
#define RUNS 4
#define PAIRS 1
#define FACTOR (side == 0 ? 1. : .0625)
mat4 quants(Block b, int run, int pair, int side, int j) {
    return bytes_of(WORD(4 + 8 * run + j) & 0x0f0f0f0fu << 4 * side);
}
#else
#define RUNS 2
#define PAIRS 2
#define FACTOR 1.
mat4 quants(Block b, int run, int pair, int side, int j) {
    int chunk = CHUNK_OF(run, pair);
    uvec4 fifth = WORD(4 + j) >> 2 * chunk + side & 0x01010101u;
    return bytes_of(WORD(12 + 8 * chunk + j) >> 4 * side & 0x0f0f0f0fu | fifth << 4);
}
#endif

vec4 six_bits(uvec4 early, uvec4 late, int chunk, int side) {
    uvec4 four = chunk < 2 ? early & 0x3f3f3f3fu : late & 0x0f0f0f0fu | early >> 2 & 0x30303030u;
    return bytes_of(four >> 16 * (chunk & 1))[side];
}

vec4 scale_of(Block b, int run, int pair, int side) {
    return half_of(b.head0, 0) * FACTOR * six_bits(b.head1, b.head3, CHUNK_OF(run, pair), side);
}

vec4 offset_of(Block b, int run, int pair, int side) {
    return -half_of(b.head0, 1) * six_bits(b.head2, b.head3 >> 4, CHUNK_OF(run, pair), side);
}
