// A matrix as workload/language/weights.h lays it out. An invocation reads a quad of four rows.
//
// A type's file says how a block comes apart: into RUNS runs of PAIRS pairs of streams. A stream is
// STEPS times four neighbouring weights, from the four at PLACE on, with one scale and one offset.
// The two sides of a pair share their words.
layout(std430, binding = 1) restrict readonly buffer Words { uvec4 words[]; };
layout(std430, binding = 2) restrict readonly buffer Halves { uvec2 halves[]; };
#define WORD(i) words[b.at + 4 * (i)]

struct Block {
    int at;
    vec4 d;
    uvec4 head0, head1, head2, head3;
};

// What a type does not use of this is never loaded.
Block block_at(int quad, int index) {
    int n = (quad >> 2) * blocks + index;
    uvec2 d = halves[4 * n + (quad & 3)];
    Block b;
    b.at = 4 * WORDS * n + (quad & 3);
    b.d = vec4(unpackHalf2x16(d.x), unpackHalf2x16(d.y));
    b.head0 = WORD(HEAD);
    b.head1 = WORD(HEAD + 1);
    b.head2 = WORD(HEAD + 2);
    b.head3 = WORD(HEAD + 3);
    return b;
}

// A column for each byte of the rows' words.
mat4 bytes_of(uvec4 u) {
    return mat4(vec4(u & 255u), vec4(u >> 8 & 255u), vec4(u >> 16 & 255u), vec4(u >> 24));
}

vec4 half_of(uvec4 u, int side) {
    return vec4(unpackHalf2x16(u.x)[side], unpackHalf2x16(u.y)[side], unpackHalf2x16(u.z)[side],
                unpackHalf2x16(u.w)[side]);
}
