// F32, F16 and BF16, in blocks of eight.
#define RUNS 1
#define PAIRS 1
#define STEPS 1
#define PLACE(run, pair, side) side

mat4 quants(Block b, int run, int pair, int side, int j) {
#ifdef F32
    return mat4(uintBitsToFloat(WORD(4 * side)), uintBitsToFloat(WORD(4 * side + 1)),
                uintBitsToFloat(WORD(4 * side + 2)), uintBitsToFloat(WORD(4 * side + 3)));
#else
    uvec4 u = WORD(2 * side), v = WORD(2 * side + 1);
#ifdef F16
    return mat4(half_of(u, 0), half_of(u, 1), half_of(v, 0), half_of(v, 1));
#else
    return mat4(uintBitsToFloat(u << 16), uintBitsToFloat(u & 0xffff0000u),
                uintBitsToFloat(v << 16), uintBitsToFloat(v & 0xffff0000u));
#endif
#endif
}

vec4 scale_of(Block b, int run, int pair, int side) { return vec4(1); }
