// F32, F16 and BF16, in blocks of eight.
#define RUNS 1
#define PAIRS 1
#define STEPS 1
#define PLACE(run, pair, side) (side)
#define ONE_SCALE
#define FACTOR(side) 1.

void seek(inout Block b, int run, int pair) {}
void load_head(inout Block b) {}

vec4 quant(Block b, int run, int pair, int side, int j, int e) {
#if defined(F32)
    return uintBitsToFloat(WORD(4 * side + e));
#elif defined(F16)
    return half_of(WORD(2 * side + e / 2), e & 1);
#else
    uvec4 u = WORD(2 * side + e / 2);
    return uintBitsToFloat((e & 1) == 0 ? u << 16 : u & 0xffff0000u);
#endif
}

vec4 scale_of(Block b, int run, int pair, int side) { return vec4(1); }
