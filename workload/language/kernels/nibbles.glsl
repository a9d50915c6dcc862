// Q4_0, Q4_1, Q5_0 and Q5_1: 32 nibbles in a block's last four words, of which the low ones are
// its first 16 weights. Before them are any scale and minimum, and any fifth bits.
#define RUNS 1
#define PAIRS 1
#define STEPS 4
#define PLACE(run, pair, side) 4 * side
#define OFFSETS

#if defined(Q4_0) || defined(Q4_1)
// A high nibble stays in its place, and its scale makes up for that.
#define FACTOR (side == 0 ? 1. : .0625)
mat4 quants(Block b, int run, int pair, int side, int j) {
    return bytes_of(WORD(WORDS - 4 + j) & 0x0f0f0f0fu << 4 * side);
}
#else
#define FACTOR 1.
mat4 quants(Block b, int run, int pair, int side, int j) {
    uvec4 fifth = (WORDS == 5 ? b.head0 : b.head1) >> 16 * side + 4 * j & 15u;
    return bytes_of(WORD(WORDS - 4 + j) >> 4 * side & 0x0f0f0f0fu | fifth * 0x02040810u & 0x10101010u);
}
#endif

#if defined(Q4_0) || defined(Q5_0)
vec4 scale_of(Block b, int run, int pair, int side) { return b.d * FACTOR; }
vec4 offset_of(Block b, int run, int pair, int side) { return b.d * (WORDS == 4 ? -8. : -16.); }
#else
vec4 scale_of(Block b, int run, int pair, int side) { return half_of(b.head0, 0) * FACTOR; }
vec4 offset_of(Block b, int run, int pair, int side) { return half_of(b.head0, 1); }
#endif
