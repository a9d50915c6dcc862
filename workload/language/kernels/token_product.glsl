// A matrix by one token's vector. An invocation takes two quads, which are `quads` apart, and a row
// of workgroups takes `span` blocks of each. Whoever reads the result adds up those parts. A warp's
// invocations read the same inputs, and neighbouring weights.
layout(std430, binding = 4) restrict readonly buffer X { vec4 x[]; };
layout(std430, binding = 5) restrict buffer Y { vec4 y[]; };

struct Stream {
    vec4 first, second; // of each quad
    float inputs;
};

vec4 add_four(vec4 sum, mat4 w, vec4 v) { return sum + w[0] * v.x + w[1] * v.y + w[2] * v.z + w[3] * v.w; }

void add_step(inout Stream s, Block first, Block second, int at, int run, int pair, int side, int j) {
    vec4 v = x[at + PLACE(run, pair, side) + j];
    s.inputs = s.inputs + v.x + v.y + v.z + v.w;
    s.first = add_four(s.first, quants(first, run, pair, side, j), v);
    s.second = add_four(s.second, quants(second, run, pair, side, j), v);
}

vec4 add_stream(vec4 sum, vec4 part, float inputs, Block b, int run, int pair, int side) {
#ifdef OFFSETS
    sum += offset_of(b, run, pair, side) * inputs;
#endif
    return sum + scale_of(b, run, pair, side) * part;
}

#if PAIRS == 1
#define EACH_STREAM(DO) DO(s0, 0, 0); DO(s1, 0, 1);
#else
#define EACH_STREAM(DO) DO(s0, 0, 0); DO(s1, 0, 1); DO(s2, 1, 0); DO(s3, 1, 1);
#endif
#define BEGIN(s, pair, side) Stream s = Stream(vec4(-0.), vec4(-0.), -0.)
#define ADD(s, pair, side) add_step(s, a, b, index * (BLOCK / 4), run, pair, side, j)
#define END_FIRST(s, pair, side) one = add_stream(one, s.first, s.inputs, a, run, pair, side)
#define END_SECOND(s, pair, side) other = add_stream(other, s.second, s.inputs, b, run, pair, side)

void add_blocks(int quad, out vec4 one, out vec4 other) {
    int start = int(gl_WorkGroupID.y) * span, end = min(start + span, blocks);
    one = other = vec4(0);
    for (int index = start; index < end; index++) {
        Block a = block_at(quad, index), b = block_at(quad + quads, index);
        for (int run = 0; run < RUNS; run++) {
            EACH_STREAM(BEGIN)
            for (int j = 0; j < STEPS; j++) {
                EACH_STREAM(ADD)
            }
            EACH_STREAM(END_FIRST)
            EACH_STREAM(END_SECOND)
        }
    }
}

void put(vec4 v, int i) {
    int at = into + int(gl_WorkGroupID.y) * stride + i;
    if (into + i < stride) y[at] = ending == GELU ? gelu(v) : ending == GATED ? silu(y[at]) * v : v;
}

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= quads) return;
    vec4 one, other;
#if BLOCK < 256
    add_blocks(first + i, one, other);
#else
    // The registers hold the scales of only one such block.
    vec4 dropped;
    other = vec4(0);
    for (int quad = i; quad < 2 * quads; quad += quads) {
        one = other;
        add_blocks(first + quad, other, dropped);
    }
#endif
    one = biased(one, i);
    other = biased(other, i + quads);
    if (ending == SWIGLU) {
        y[i] = silu(one) * other;
    } else {
        put(one, i);
        put(other, i + quads);
    }
}
