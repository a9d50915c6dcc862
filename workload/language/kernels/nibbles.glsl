// Q4_0, Q4_1, Q5_0 and Q5_1: 32 nibbles in a block's last four words, of which the low ones are
// its first 16 weights. Before them are any scale and minimum, and any fifth bits.
#define RUNS 1
#define PAIRS 1
#define STEPS 4
#define PLACE(run, pair, side) (4 * side)
#define ONE_SCALE

void seek(inout Block b, int run, int pair) {}
// Any fifth bits. Q5_0's are inverted, to be signs.
void load_head(inout Block b) { b.head0 = WORDS == 6 ? WORD(1) : ~WORD(0); }

#if defined(Q4_0) || defined(Q4_1)
// A high nibble stays in its place, and its scale makes up for that.
#define FACTOR(side) (side == 0 ? 1. : .0625)
vec4 quant(Block b, int run, int pair, int side, int j, int e) {
    return byte_of(WORD(WORDS - 4 + j) & 0x0f0f0f0fu << 4 * side, e);
}
#else
#define FACTOR(side) 1.
vec4 quant(Block b, int run, int pair, int side, int j, int e) {
    uvec4 u = WORD(WORDS - 4 + j);
#ifdef Q5_0
    // At the top of a signed byte, five bits less 16 are eight times themselves, and need no offset.
    EACH_ROW u[r] = (side == 0 ? u[r] << 3 : u[r] >> 1) & 0x78787878u | (b.head0[r] >> 16 * side + 4 * j & 15u) * 0x10204080u & 0x80808080u;
    return signed_byte_of(u, e);
#else
    EACH_ROW u[r] = u[r] >> 4 * side & 0x0f0f0f0fu | (b.head0[r] >> 16 * side + 4 * j & 15u) * 0x02040810u & 0x10101010u;
    return byte_of(u, e);
#endif
}
#endif

#if defined(Q5_0)
vec4 scale_of(Block b, int run, int pair, int side) { return .125 * scales_of(b); }
#elif defined(Q4_0)
#define OFFSETS
vec4 scale_of(Block b, int run, int pair, int side) { return scales_of(b) * FACTOR(side); }
vec4 offset_of(Block b, int run, int pair, int side) { return -8. * scales_of(b); }
#else
#define OFFSETS
vec4 scale_of(Block b, int run, int pair, int side) { return half_of(WORD(0), 0) * FACTOR(side); }
vec4 offset_of(Block b, int run, int pair, int side) { return half_of(WORD(0), 1); }
#endif
