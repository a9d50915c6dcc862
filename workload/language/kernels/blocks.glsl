// A matrix as workload/language/weights.h lays it out. An invocation reads a quad of four rows.
//
// A type's file says how a block comes apart: into RUNS runs of PAIRS pairs of streams. A stream is
// STEPS times four neighbouring weights, from the four at PLACE on, with one scale and one offset.
// The two sides of a pair share their words. `quant` gives weight e of a step's four, of each row.
//
// The guest's Mesa keeps operations in the order in which they are written, and does a repeated one
// only the first time. So each weight is unpacked just where it is used, or registers would spill.
layout(std430, binding = 1) restrict readonly buffer Words { uvec4 words[]; };
layout(std430, binding = 2) restrict readonly buffer Halves { uvec2 halves[]; };
#define WORD(i) words[b.at + 4 * (i)]
#define LOW(i) words[b.low + 4 * (i)]
#define HIGH(i) words[b.high + 4 * (i)]

struct Block {
    int at, scales;
    int low, high; // where a pair's bits start, once a type's `seek` has said
    uvec4 head0, head1, head2, head3;
};

// It lacks its head: the words that all runs share, which a type's `load_head` gets.
Block block_at(int quad, int index) {
    int n = (quad >> 2) * blocks + index;
    return Block(4 * WORDS * n + (quad & 3), 4 * n + (quad & 3), 0, 0, uvec4(0), uvec4(0), uvec4(0), uvec4(0));
}

// Those that lie apart.
vec4 scales_of(Block b) {
    uvec2 d = halves[b.scales];
    return vec4(unpackHalf2x16(d.x), unpackHalf2x16(d.y));
}

// A row at a time takes fewer registers than each operation for all four.
#define EACH_ROW for (int r = 0; r < 4; r++)

vec4 byte_of(uvec4 u, int e) { return vec4(u >> 8 * e & 255u); }
vec4 signed_byte_of(uvec4 u, int e) { return vec4(ivec4(u << 24 - 8 * e) >> 24); }

vec4 half_of(uvec4 u, int side) {
    return vec4(unpackHalf2x16(u.x)[side], unpackHalf2x16(u.y)[side], unpackHalf2x16(u.z)[side],
                unpackHalf2x16(u.w)[side]);
}
