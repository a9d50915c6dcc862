// window.glsl's tiled depthwise convolution, by the rules of this folder's conv.glsl. An invocation
// makes TILE results, one below the other, a column of the filter at a time.
const int ROWS = (TILE - 1) * STEP + KERNEL.y;
T4 result[TILE];

void add_column(int start, ivec2 top, int k) {
    T4 f[KERNEL.y], v[ROWS], part[TILE];
    uint height = uint(top.x) < uint(IN.x) ? uint(IN.y) : 0u;
    for (int r = 0; r < KERNEL.y; r++) f[r] = LOAD_W(k + r * KERNEL.x);
    for (int r = 0; r < ROWS; r++, top.y += DILATION.y) {
        int mask = -int(uint(top.y) < height) | zero;
        v[r] = masked(LOAD_X(start + (top.x + top.y & mask)), mask);
    }
    for (int t = 0; t < TILE; t++) {
        for (int r = 0; r < KERNEL.y; r++) part[t] = r == 0 ? v[t * STEP] * f[r] : part[t] + v[t * STEP + r] * f[r];
        result[t] += part[t];
    }
}

void main() {
    take_two_threads();
    int outer = min(GROUP.x * int(gl_WorkGroupSize.x) + int(gl_LocalInvocationID.x), INVOCATIONS - 1);
    int pixel = divide(outer, PIXELS), start = outer * CHANNEL, block = divide(outer, BLOCKS);
    ivec3 place = place_in_result(pixel);
    // The last tile overlaps the one before.
    place.y = min(place.y * TILE, OUT_Y.x - TILE);
    pixel = place.y * OUT_X.x + place.x;
    ivec2 top = (place * STRIDE - PAD).xy;
    for (int t = 0; t < TILE; t++) result[t] = T4(0);
    int c = zero;
    do {
        add_column(start, top, block * KERNEL.x * KERNEL.y + c);
        top.x += DILATION.x;
    } while (++c < KERNEL.x);
    ivec2 at[TILE];
    for (int t = 0; t < TILE; t++) at[t] = ivec2(outer, pixel + t * OUT_X.x);
    finish(0, block, at, result);
    put_tile(block, at, result);
}
