// prompt_product.glsl's work, by the rules of workload/kernels/v3d/conv.glsl. An invocation takes a
// quad and two tokens, and the registers hold the scales of one stream.
layout(std430, binding = 4) restrict readonly buffer X { vec2 x[]; };
layout(std430, binding = 5) restrict buffer Y { vec4 y[]; };

// Mesa cannot tell that this is nothing, so it neither unrolls a loop nor keeps a block's head.
#define ZERO min(blocks, 0)
mat2x4 sum = mat2x4(0); // a column for each token

#ifndef OFFSETS
#define offset_of(b, run, pair, side) vec4(-0.)
#endif

void add_stream(int quad, int number, int side) {
    int index = int(uint(number) / uint(RUNS * PAIRS)), run = int(uint(number) / uint(PAIRS)) & RUNS - 1;
    int pair = number & PAIRS - 1, k = (TOKEN * blocks + index) * BLOCK + 4 * PLACE(run, pair, side);
    Block b = block_at(quad, index + side * ZERO);
    load_head(b);
    vec4 scale = scale_of(b, run, pair, side), offset = offset_of(b, run, pair, side);
    seek(b, run, pair);
    for (int j = ZERO; j < STEPS; j++, k += 4) {
        mat2x4 part = outerProduct(quant(b, run, pair, side, j, 0) * scale + offset, x[k]);
        part += outerProduct(quant(b, run, pair, side, j, 1) * scale + offset, x[k + 1]);
        part += outerProduct(quant(b, run, pair, side, j, 2) * scale + offset, x[k + 2]);
        sum += part + outerProduct(quant(b, run, pair, side, j, 3) * scale + offset, x[k + 3]);
    }
}

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= min(quads, stride - into) || TOKEN * TILE >= TOKENS) return;
    for (int number = 0; number < blocks * RUNS * PAIRS; number++) {
        add_stream(first + i, number, 0);
        add_stream(first + i, number, 1);
    }
    // The results lie row by row, so a vec4 has both tokens of two rows.
    vec4 one = biased(sum[0], i), other = biased(sum[1], i);
    for (int lower = ZERO; lower < 2; lower++) {
        int at = (TOKEN * stride + into + i) * 2 + lower;
        vec4 v = lower == 0 ? vec4(one.xy, other.xy).xzyw : vec4(one.zw, other.zw).xzyw;
        if (ending == GELU) v = gelu(v);
        if (ending == GATED) v *= silu(y[at]);
        y[at] = v;
    }
}
