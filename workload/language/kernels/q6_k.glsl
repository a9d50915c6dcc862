// Q6_K: sixteen streams of 16 weights. 32 words hold their nibbles, 16 their upper two bits, and
// four their signed scales.
#define RUNS 4
#define PAIRS 2
#define STEPS 4
#define PLACE(run, pair, side) 32 * (run >> 1) + 4 * (run & 1) + 8 * pair + 16 * side
#define OFFSETS

mat4 quants(Block b, int run, int pair, int side, int j) {
    uvec4 low = WORD(16 * (run >> 1) + 4 * (run & 1) + 8 * pair + j) >> 4 * side & 0x0f0f0f0fu;
    uvec4 high = WORD(32 + 4 * run + j) >> 2 * pair;
    return bytes_of(low | high << 4 - 4 * side & 0x30303030u);
}

vec4 scale_of(Block b, int run, int pair, int side) {
    uvec4 four = side == 0 ? (run < 2 ? b.head0 : b.head2) : (run < 2 ? b.head1 : b.head3);
    return b.d * vec4(ivec4(four << 24 - 16 * pair - 8 * (run & 1)) >> 24);
}

vec4 offset_of(Block b, int run, int pair, int side) { return -32. * scale_of(b, run, pair, side); }
