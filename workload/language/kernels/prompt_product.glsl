// A matrix by the vectors of a prompt's tokens. An invocation takes a quad and a tile of six tokens,
// which is as many sums as the registers hold beside a pair's scales.
layout(std430, binding = 4) restrict readonly buffer X { vec2 x[]; };
layout(std430, binding = 5) restrict buffer Y { float y[]; };

vec4 sum[TILE];

void add_one(vec4 w, int k) {
    for (int t = 0; t < TILE; t += 2) {
        vec2 v = x[k * (TILE / 2) + t / 2];
        sum[t] += w * v.x;
        sum[t + 1] += w * v.y;
    }
}

#ifndef OFFSETS
#define offset_of(b, run, pair, side) vec4(-0.)
#endif

void add_four(Block b, int run, int pair, int side, int j, vec4 scale, vec4 offset, int k) {
    k += 4 * PLACE(0, 0, side);
    add_one(quant(b, run, pair, side, j, 0) * scale + offset, k);
    add_one(quant(b, run, pair, side, j, 1) * scale + offset, k + 1);
    add_one(quant(b, run, pair, side, j, 2) * scale + offset, k + 2);
    add_one(quant(b, run, pair, side, j, 3) * scale + offset, k + 3);
}

void add_pair(int quad, uint number) {
    int index = int(number / uint(RUNS * PAIRS)), run = int(number / uint(PAIRS)) & RUNS - 1;
    int pair = int(number) & PAIRS - 1, k = (TOKEN * blocks + index) * BLOCK + 4 * PLACE(run, pair, 0);
    Block b = block_at(quad, index);
    load_head(b);
    vec4 scale0 = scale_of(b, run, pair, 0), scale1 = scale_of(b, run, pair, 1);
    vec4 offset0 = offset_of(b, run, pair, 0), offset1 = offset_of(b, run, pair, 1);
    seek(b, run, pair);
    // Mesa cannot tell that `blocks` adds nothing, and so does not unroll this.
    for (int j = 0; j < STEPS + min(blocks, 0); j++) {
        add_four(b, run, pair, 0, j, scale0, offset0, k + 4 * j);
        add_four(b, run, pair, 1, j, scale1, offset1, k + 4 * j);
    }
}

void put(int t, int i) {
    int at = (TOKEN * stride + into + i) * 4 * TILE + t;
    vec4 v = biased(sum[0], i);
    if (ending == GELU) v = gelu(v);
    if (ending == GATED) v *= silu(vec4(y[at], y[at + TILE], y[at + 2 * TILE], y[at + 3 * TILE]));
    for (int row = 0; row < 4; row++) y[at + row * TILE] = v[row];
}

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= min(quads, stride - into) || TOKEN * TILE >= TOKENS) return;
    for (int t = 0; t < TILE; t++) sum[t] = vec4(0);
    for (int number = 0; number < blocks * RUNS * PAIRS; number++) add_pair(first + i, uint(number));
    // The sums pass by one place, so that the endings are compiled once and no index is a variable.
    for (int t = 0; t < TILE && TOKEN * TILE + t < TOKENS; t++) {
        put(t, i);
        for (int u = 1; u < TILE; u++) sum[u - 1] = sum[u];
    }
}
