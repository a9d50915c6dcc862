// winograd.glsl's work, from the same sizes, by the rules of this folder's conv.glsl. One more rule
// holds inside a loop: a variable that only some lanes assign keeps its register all through it.
const int LOCAL = int(gl_WorkGroupSize.x);
int scratch, first_patch, first_panel, outer, group;

void enter(int unit) {
    scratch = int(gl_WorkGroupID.x) * SCRATCH;
    outer = unit;
    first_patch = divide(outer, CHUNKS) * CHUNK.x;
    first_panel = divide(outer, RANGES) * UNIT_PANELS.x;
    int image = outer;
    group = divide(image, GROUPS);
}

ivec2 corner_of(int patch_number) {
    int column = divide(patch_number, ACROSS);
    return 2 * ivec2(column, patch_number);
}

vec4 input_at(int block, ivec2 p) {
    int mask = -int(all(lessThan(uvec2(p), uvec2(IN)))) | zero;
    return masked(LOAD_X(((outer * BLOCKS + block) * IN.y + p.y) * IN.x + p.x & mask), mask);
}

// Along each axis, d0 to d3 become d0 - d2, d1 + d2, d2 - d1 and d1 - d3.
void transform_inputs(int i) {
    int block = i, place = divide(block, CHUNK), to = scratch + i;
    ivec2 p = corner_of(min(first_patch + place, LAST_PATCH)) - PAD;
    for (int r = zero; r < 4; r++) {
        int one = 0x1210 >> 4 * r & 3, other = 0x3122 >> 4 * r & 3;
        float factor = r == 1 ? 1. : -1.;
        vec4 d[4];
        for (int c = 0; c < 4; c++) {
            d[c] = input_at(block, p + ivec2(c, one)) + factor * input_at(block, p + ivec2(c, other));
        }
        STORE_S(to, d[0] - d[2]), to += IN_POINT;
        STORE_S(to, d[1] + d[2]), to += IN_POINT;
        STORE_S(to, d[2] - d[1]), to += IN_POINT;
        STORE_S(to, d[1] - d[3]), to += IN_POINT;
    }
}

void multiply(int point) {
    int lane = divide(point, LANES), panel = divide(point, UNIT_PANELS), left = BLOCKS;
    int k = ((min(first_panel + panel, PANELS - 1) * GROUPS.x + group) * 16 + point) * TAP_SIZE;
    int from = scratch + point * IN_POINT + lane * PATCHES;
    int to = scratch + 16 * IN_POINT + point * OUT_POINT + 2 * panel * CHUNK.x + lane * PATCHES;
    vec4 sum[2][PATCHES], v[PATCHES], part[PATCHES];
    for (int t = 0; t < PATCHES; t++) sum[0][t] = sum[1][t] = vec4(0);
    do {
        for (int t = 0; t < PATCHES; t++) v[t] = LOAD_S(from + t);
        for (int j = 0; j < 2; j++) {
            for (int c = 0; c < 4; c++) {
                vec4 f = LOAD_W(k + 2 * c + j);
                for (int t = 0; t < PATCHES; t++) part[t] = c == 0 ? f * v[t][c] : part[t] + f * v[t][c];
            }
            for (int t = 0; t < PATCHES; t++) sum[j][t] += part[t];
        }
        from += CHUNK.x;
        k += 8;
    } while (--left > 0);
    for (int j = 0; j < 2; j++) {
        for (int t = 0; t < PATCHES; t++) STORE_S(to + j * CHUNK.x + t, sum[j][t]);
    }
}

// The filter's own tap, from the transformed ones: a middle tap is the difference of two.
vec4 tap_of_row(int k, int c) {
    return LOAD_W(k + (c + c / 2) * TAP_SIZE) - masked(LOAD_W(k + 2 * TAP_SIZE), -(c & 1));
}
vec4 tap_at(int k, int r, int c) {
    return tap_of_row(k + (r + r / 2) * 4 * TAP_SIZE, c) - masked(tap_of_row(k + 8 * TAP_SIZE, c), -(r & 1));
}

// The transforms would turn an infinity into NaN, so a patch whose results are not all finite is
// summed directly, a product at a time, into the four vec4s at `sums`. A NaN ends a sum.
void sum_directly(int sums, ivec2 corner, int block, bool is_needed) {
    for (int i = is_needed ? 0 : 4; (i & 7) < 4;) {
        int t = i & 3, step = i >> 5, lane = i >> 3 & 3;
        int r = step, c = divide(r, ivec2(3, floatBitsToInt(1. / 3.))), b = r;
        r = divide(b, ivec2(3, floatBitsToInt(1. / 3.)));
        ivec2 p = corner + ivec2(c + (t & 1), r + (t >> 1)) - PAD;
        int k = (block / 2 * GROUPS.x + group) * 16 * TAP_SIZE + block % 2 + 8 * b + 2 * lane;
        vec4 term = masked(tap_at(k, r, c) * input_at(b, p)[lane], -int(all(lessThan(uvec2(p), uvec2(IN)))));
        vec4 sum = masked(LOAD_S(sums + t), -int(i > 7)) + term;
        STORE_S(sums + t, sum);
        i = all(isnan(sum)) || i >> 3 == 36 * BLOCKS - 1 ? t + 1 : i + 8;
    }
}

// Along each axis, m0 to m3 become m0 + m1 + m2 and m1 - m2 - m3.
mat2x4 transformed_row(int from) {
    vec4 m[4];
    for (int c = 0; c < 4; c++) m[c] = LOAD_S(from + c * OUT_POINT);
    return mat2x4(m[0] + m[1] + m[2], m[1] - m[2] - m[3]);
}

void transform_results(int block) {
    int place = divide(block, CHUNK), patch_number = min(first_patch + place, LAST_PATCH);
    block = min(block, OUT_BLOCKS - 1 - 2 * first_panel);
    int from = scratch + 16 * IN_POINT + block * CHUNK.x + place;
    block += 2 * first_panel;
    mat2x4 row = transformed_row(from + 4 * OUT_POINT), next = transformed_row(from + 8 * OUT_POINT);
    mat2x4 upper = transformed_row(from) + row + next;
    mat2x4 lower = row - next - transformed_row(from + 12 * OUT_POINT);
    vec4 v[4] = vec4[4](upper[0], upper[1], lower[0], lower[1]);
    ivec2 p = corner_of(patch_number);
    // The transformed inputs are spent, so their place is free.
    int sums = scratch + 4 * int(gl_LocalInvocationID.x);
    sum_directly(sums, p, block, !is_finite(v[0] + v[1] + v[2] + v[3]));
    for (int t = 0; t < 4; t++) v[t] = mix(LOAD_S(sums + t), v[t], bvec4(is_finite(v[t])));
    // What lies past an odd edge repeats its neighbour.
    ivec2 step = min(OUT - 1 - p, 1);
    if (step.x == 0) v[1] = v[0], v[3] = v[2];
    if (step.y == 0) v[2] = v[0], v[3] = v[1];
    ivec2 at[4];
    for (int t = 0; t < 4; t++) {
        at[t] = ivec2(outer, (p.y + t / 2 * step.y) * OUT.x + p.x + t % 2 * step.x);
    }
    finish(group, block, at, v);
    if (POOLS) {
        for (int t = 1; t < 4; t++) {
            for (int j = 0; j < 4; j++) v[0][j] = greater_of(v[0][j], v[t][j]);
        }
        put(outer, block, patch_number, v[0]);
    } else {
        put_tile(block, at, v);
    }
}

// Invocations past a phase's last item repeat it, as workgroups do past the last unit. Each item
// enters its unit anew, since there are no registers to keep it in.
#define PHASE(work, count) for (int i = 0; i < count; i += LOCAL) enter(min(GROUP.x + turn, UNITS - 1) + (i & zero)), work(min(i + int(gl_LocalInvocationID.x), count - 1)); memoryBarrierBuffer(); barrier()

void main() {
    for (int turn = 0; turn < UNITS; turn += WORKGROUPS) {
        PHASE(transform_inputs, IN_POINT);
        PHASE(multiply, 16 * LANES.x * UNIT_PANELS.x);
        PHASE(transform_results, OUT_POINT);
    }
}
