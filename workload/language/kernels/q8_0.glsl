// Q8_0: 32 signed bytes and a scale.
#define RUNS 1
#define PAIRS 1
#define STEPS 4
#define PLACE(run, pair, side) (4 * side)
#define ONE_SCALE
#define FACTOR(side) 1.

void seek(inout Block b, int run, int pair) {}
void load_head(inout Block b) {}

vec4 quant(Block b, int run, int pair, int side, int j, int e) {
    return signed_byte_of(WORD(4 * side + j), e);
}

vec4 scale_of(Block b, int run, int pair, int side) { return scales_of(b); }
