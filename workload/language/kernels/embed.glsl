// Looks a token's row up, or adds that of its position. The matrix may be one part of the table.
layout(std430, binding = 3) restrict buffer Stream { vec4 stream[]; };

void main() {
    int i = int(gl_GlobalInvocationID.x), j = i % STEPS, pair = i / STEPS % PAIRS;
    int run = i / (STEPS * PAIRS) % RUNS, index = i / (STEPS * PAIRS * RUNS);
    int row = (by_position != 0 ? position + TOKEN : ids[TOKEN]) - first_row;
    if (index >= blocks || TOKEN >= TOKENS || row < 0 || row >= rows) return;
    Block b = block_at(row >> 2, index);
    load_head(b);
    seek(b, run, pair);
    for (int side = 0; side < 2; side++) {
        int at = (TOKEN * blocks + index) * (BLOCK / 4) + PLACE(run, pair, side) + j;
        vec4 v;
        for (int e = 0; e < 4; e++) v[e] = quant(b, run, pair, side, j, e)[row & 3];
        v *= scale_of(b, run, pair, side)[row & 3];
#ifdef OFFSETS
        v += offset_of(b, run, pair, side)[row & 3];
#endif
        stream[at] = by_position != 0 ? stream[at] + v : v;
    }
}
