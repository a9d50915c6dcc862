// A matrix by one token's vector. An invocation takes two quads, which are `quads` apart, and a row
// of workgroups takes `span` blocks of each. Whoever reads the result adds up those parts. A warp's
// invocations read the same inputs, and neighbouring weights.
layout(std430, binding = 4) restrict readonly buffer X { vec4 x[]; };
layout(std430, binding = 5) restrict buffer Y { vec4 y[]; };

#define START (int(gl_WorkGroupID.y) * span)
#define EACH_BLOCK for (int index = START; index < min(START + span, blocks); index++)
#define INPUTS(pair, side, j) x[index * (BLOCK / 4) + PLACE(run, 0, 0) + (PLACE(0, pair, side) + j)]
#if STEPS == 1
#define EACH_STEP(DO) DO(0)
#elif STEPS == 4
#define EACH_STEP(DO) DO(0) DO(1) DO(2) DO(3)
#else
#define EACH_STEP(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7)
#endif

vec4 add_four(vec4 sum, Block b, int run, int pair, int side, int j, vec4 v) {
    sum += quant(b, run, pair, side, j, 0) * v.x;
    sum += quant(b, run, pair, side, j, 1) * v.y;
    sum += quant(b, run, pair, side, j, 2) * v.z;
    return sum + quant(b, run, pair, side, j, 3) * v.w;
}

vec4 add_stream(vec4 sum, vec4 part, float inputs, Block b, int run, int pair, int side) {
#ifdef OFFSETS
    sum += offset_of(b, run, pair, side) * inputs;
#endif
    return sum + scale_of(b, run, pair, side) * part;
}

void put(vec4 v, int i, int how) {
    int at = into + int(gl_WorkGroupID.y) * stride + i;
    if (into + i < stride) y[at] = how == GELU ? gelu(v) : how == GATED ? silu(y[at]) * v : v;
}

// `second` is 0 or `quads`.
void finish(vec4 sum, int i, int second) {
    bool gates = ending == SWIGLU && second != 0;
    put(biased(sum, i + second), gates ? i : i + second, gates ? GATED : ending);
}

#ifdef ONE_SCALE
#define ADD(side, j) { vec4 v = INPUTS(0, side, j); inputs = inputs + v.x + v.y + v.z + v.w; v *= FACTOR(side); part_a = add_four(part_a, a, 0, 0, side, j, v); part_b = add_four(part_b, b, 0, 0, side, j, v); }
#define STEP(j) ADD(0, j) ADD(1, j)

// Both quads at once, which halves what the inputs cost.
void multiply(int i) {
    const int run = 0;
    vec4 one = vec4(0), other = vec4(0);
    EACH_BLOCK {
        Block a = block_at(first + i, index), b = block_at(first + i + quads, index);
        load_head(a);
        load_head(b);
        vec4 part_a = vec4(-0.), part_b = vec4(-0.);
        float inputs = -0.;
        EACH_STEP(STEP)
        one = add_stream(one, part_a, inputs, a, 0, 0, 0);
        other = add_stream(other, part_b, inputs, b, 0, 0, 0);
    }
    for (int second = 0; second <= quads; second += quads) finish(second == 0 ? one : other, i, second);
}
#else
#if PAIRS == 1
#define EACH_STREAM(DO, j) DO(0, 0, 0, j); DO(1, 0, 1, j);
#else
#define EACH_STREAM(DO, j) DO(0, 0, 0, j); DO(1, 0, 1, j); DO(2, 1, 0, j); DO(3, 1, 1, j);
#endif
#define ADD(s, pair, side, j) seek(b, run, pair); v = INPUTS(pair, side, j); inputs[s] = inputs[s] + v.x + v.y + v.z + v.w; parts[s] = add_four(parts[s], b, run, pair, side, j, v)
#define STEP(j) EACH_STREAM(ADD, j)
#define END(s, pair, side, j) sum = add_stream(sum, parts[s], inputs[s], b, run, pair, side)

// The registers hold the scales of only one such block.
void multiply(int i) {
    for (int second = 0; second <= quads; second += quads) {
        vec4 sum = vec4(0), v;
        EACH_BLOCK {
            Block b = block_at(first + i + second, index);
            load_head(b);
            for (int run = 0; run < RUNS; run++) {
                mat4 parts = mat4(0);
                vec4 inputs = vec4(0);
                EACH_STEP(STEP)
                EACH_STREAM(END, 0)
            }
        }
        finish(sum, i, second);
    }
}
#endif

void main() {
    if (int(gl_GlobalInvocationID.x) < quads) multiply(int(gl_GlobalInvocationID.x));
}
