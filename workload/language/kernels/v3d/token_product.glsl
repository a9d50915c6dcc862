// token_product.glsl's work, in the same grid. Mesa would load a whole unrolled block at once, so
// here a round of a loop takes one step of a pair of streams.
layout(std430, binding = 4) restrict readonly buffer X { vec4 x[]; };
layout(std430, binding = 5) restrict buffer Y { vec4 y[]; };

vec4 product_of_four(Block b, int run, int pair, int side, int j, vec4 v) {
    return quant(b, run, pair, side, j, 0) * v.x + quant(b, run, pair, side, j, 1) * v.y +
           quant(b, run, pair, side, j, 2) * v.z + quant(b, run, pair, side, j, 3) * v.w;
}

vec4 product_of_pair(int quad, uint number) {
    int index = int(number / uint(RUNS * PAIRS)), run = int(number / uint(PAIRS)) & RUNS - 1;
    int pair = int(number) & PAIRS - 1, k = index * (BLOCK / 4) + PLACE(run, pair, 0);
    Block b = block_at(quad, index);
    load_head(b);
    seek(b, run, pair);
    vec4 part0 = vec4(0), part1 = vec4(0);
    vec2 inputs = vec2(0);
    // Mesa cannot tell that `blocks` adds nothing, and so does not unroll this.
    for (int j = min(blocks, 0); j < STEPS; j++) {
        vec4 v0 = x[k + j], v1 = x[k + j + PLACE(0, 0, 1)];
        part0 += product_of_four(b, run, pair, 0, j, v0);
        part1 += product_of_four(b, run, pair, 1, j, v1);
        inputs += vec2(v0.x + v0.y + v0.z + v0.w, v1.x + v1.y + v1.z + v1.w);
    }
    vec4 sum = scale_of(b, run, pair, 0) * part0 + scale_of(b, run, pair, 1) * part1;
#ifdef OFFSETS
    sum += offset_of(b, run, pair, 0) * inputs.x + offset_of(b, run, pair, 1) * inputs.y;
#endif
    return sum;
}

void main() {
    int i = int(gl_GlobalInvocationID.x), start = int(gl_WorkGroupID.y) * span;
    if (i >= quads) return;
    for (int second = 0; second <= quads; second += quads) {
        vec4 v = vec4(0);
        for (int number = start * RUNS * PAIRS; number < min(start + span, blocks) * RUNS * PAIRS; number++) {
            v += product_of_pair(first + i + second, uint(number));
        }
        bool gates = ending == SWIGLU && second != 0;
        int place = into + i + (gates ? 0 : second), at = int(gl_WorkGroupID.y) * stride + place;
        v = biased(v, i + second);
        if (place < stride) y[at] = ending == GELU ? gelu(v) : gates || ending == GATED ? silu(y[at]) * v : v;
    }
}
