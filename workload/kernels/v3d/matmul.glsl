// matmul.glsl's work and tall_matmul.glsl's, by the rules of this folder's conv.glsl. A workgroup
// streams through a panel. An invocation takes TILE rows by SPAN blocks, which lie LANES apart.
#define LANES (WIDTH / SPAN)
T4 sum[SPAN][TILE];

void add_block(int k, int i, ivec2 at[TILE]) {
    T4 v[TILE];
    for (int t = 0; t < TILE; t++) v[t] = LOAD_X(at[t].x * BLOCKS + i);
    for (int j = 0; j < SPAN; j++) {
        T4 part[TILE];
        for (int c = 0; c < 4; c++) {
            T4 f = LOAD_FILTER(k + c * WIDTH + j * LANES, c, 0);
            for (int t = 0; t < TILE; t++) part[t] = c == 0 ? f * v[t][c] : part[t] + f * v[t][c];
        }
        for (int t = 0; t < TILE; t++) sum[j][t] += part[t];
    }
}

// Invocations past the last row or block repeat it.
void main() {
    take_two_threads();
    int lane = int(gl_LocalInvocationID.x), tile = GROUP.x;
    if (SPAN > 1) tile = tile * (int(gl_WorkGroupSize.x) / LANES) + lane / LANES, lane %= LANES;
    lane = min(lane, min(WIDTH, OUT_BLOCKS - GROUP.y * WIDTH) - 1);
    int batch = GROUPS > 1 ? GROUP.z : 0, block = GROUP.y * WIDTH + lane;
    ivec2 at[TILE];
    for (int t = 0; t < TILE; t++) {
        at[t] = ivec2(batch * ROWS + min(tile * TILE + t, ROWS - 1), 0);
        for (int j = 0; j < SPAN; j++) sum[j][t] = T4(0);
    }
    int k = (int(gl_WorkGroupID.y) * GROUPS + batch) * BLOCKS * 4 * WIDTH + lane;
    for (int i = zero; i < BLOCKS; i++, k += 4 * WIDTH) add_block(k, i, at);
    T4 v[TILE] = sum[0];
    for (int j = SPAN > 1 ? zero : 0; j < SPAN; j++, block += LANES) {
        if (SPAN == 1 || block < OUT_BLOCKS) {
            finish(0, block, at, v);
            put_tile(block, at, v);
        }
        v = sum[SPAN - 1];
    }
}
