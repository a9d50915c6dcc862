// Q8_0: 32 signed bytes and a scale.
#define RUNS 1
#define PAIRS 1
#define STEPS 4
#define PLACE(run, pair, side) 4 * side

mat4 quants(Block b, int run, int pair, int side, int j) {
    ivec4 u = ivec4(WORD(4 * side + j));
    return mat4(vec4(u << 24 >> 24), vec4(u << 16 >> 24), vec4(u << 8 >> 24), vec4(u >> 24));
}

vec4 scale_of(Block b, int run, int pair, int side) { return b.d; }
