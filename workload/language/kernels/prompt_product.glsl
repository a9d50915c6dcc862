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

void add_four(mat4 w, vec4 scale, vec4 offset, int k) {
    add_one(w[0] * scale + offset, k);
    add_one(w[1] * scale + offset, k + 1);
    add_one(w[2] * scale + offset, k + 2);
    add_one(w[3] * scale + offset, k + 3);
}

#ifndef OFFSETS
#define offset_of(b, run, pair, side) vec4(-0.)
#endif
#define ADD(side, scale, offset) add_four(quants(b, run, pair, side, j), scale, offset, k + 4 * (PLACE(run, pair, side) + j))

void add_pair(int quad, int number) {
    int index = number / (RUNS * PAIRS), run = number / PAIRS % RUNS, pair = number % PAIRS;
    int k = (TOKEN * blocks + index) * BLOCK;
    Block b = block_at(quad, index);
    vec4 scale0 = scale_of(b, run, pair, 0), offset0 = offset_of(b, run, pair, 0);
    vec4 scale1 = scale_of(b, run, pair, 1), offset1 = offset_of(b, run, pair, 1);
    for (int j = 0; j < STEPS; j++) {
        ADD(0, scale0, offset0);
        ADD(1, scale1, offset1);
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
    if (i >= quads || TOKEN * TILE >= TOKENS) return;
    for (int t = 0; t < TILE; t++) sum[t] = vec4(0);
    for (int number = 0; number < blocks * RUNS * PAIRS; number++) add_pair(first + i, number);
    // The sums pass by one place, so that the endings are compiled once and no index is a variable.
    for (int t = 0; t < TILE && TOKEN * TILE + t < TOKENS; t++) {
        put(t, i);
        for (int u = 1; u < TILE; u++) sum[u - 1] = sum[u];
    }
}
