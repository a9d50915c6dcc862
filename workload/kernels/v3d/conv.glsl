// conv.glsl's work, from the same sizes, for a QPU. Its lanes share one program counter, and where
// they might part Mesa makes every write conditional. So no invocation ends early, and each loop
// counts in uniforms. An array stays in registers only if a large loop over it has just its length.
T4 sum[WIDTH][TILE];

// Mesa's scheduler reads what a loop carries last of all, and would hold every product until then.
// So a round sums its own products first. A place is -1 in the padding.
void accumulate(int k, T4 v[TILE], int from[TILE]) {
    for (int j = 0; j < WIDTH; j++) {
        T4 part[TILE];
        for (int c = 0; c < 4; c++) {
            if (PLANES > 0 && c >= PLANES) continue;
            T4 f = LOAD_FILTER(k + c * WIDTH + j, c, j);
            for (int t = 0; t < TILE; t++) part[t] = c == 0 ? f * v[t][c] : part[t] + f * v[t][c];
        }
        for (int t = 0; t < TILE; t++) sum[j][t] += PADDED ? masked(part[t], ~from[t] >> 31 | zero) : part[t];
    }
}

void add_tap(inout int k, int start, ivec3 corner[TILE], ivec3 tap) {
    int from[TILE], channel = 0;
    T4 v[TILE];
    for (int t = 0; t < TILE; t++) {
        uvec3 p = uvec3(corner[t] + tap);
        bool inside = p.x < uint(IN.x) && p.y < uint(IN.y) && (!DEEP || p.z < uint(IN.z));
        from[t] = !PADDED || inside ? start + offset(ivec3(p)) : -1;
    }
    do {
        for (int t = 0; t < TILE; t++) {
            int at = (PADDED ? max(from[t], 0) : from[t]) + channel;
#if PLANES
            for (int c = 0; c < PLANES; c++) v[t][c] = LOAD_X1(at + c * CHANNEL);
#else
            v[t] = LOAD_X(at);
#endif
        }
        accumulate(k, v, from);
        k += 4 * WIDTH;
    } while (PLANES == 0 && (channel += CHANNEL) < GROUP_SIZE);
}

// A lane, an image, a group and a panel. Invocations past the end repeat the last.
ivec4 work_of(int i) {
    i = min(min(i, ROW_INVOCATIONS - 1) + GROUP.y * ROW_INVOCATIONS, INVOCATIONS - 1);
    int lane = divide(i, LANES), image = divide(i, IMAGES), group = divide(i, GROUPS);
    return ivec4(lane, image, group, i);
}

int spread(int t) { return ivec4(0, OFFSETS)[t]; }

void add_window(ivec4 work) {
    int start = (work.y * GROUPS.x + work.z) * GROUP_SIZE + (POINTWISE ? work.x : 0);
    int k = ((work.w - first_group.y * ROW_PANELS) * GROUPS.x + work.z) * PANEL_SIZE;
    ivec3 corner[TILE], tap = ivec3(0);
    for (int t = 0; t < TILE; t++) {
        corner[t] = POINTWISE ? ivec3(spread(t), 0, 0) : place_in_result(work.x + spread(t)) * STRIDE - PAD;
        for (int j = 0; j < WIDTH; j++) sum[j][t] = T4(0);
    }
    do {
        tap.y = 0;
        do {
            tap.x = 0;
            do add_tap(k, start, corner, tap);
            while (!POINTWISE && (tap.x += DILATION.x) < REACH.x);
        } while (!POINTWISE && (tap.y += DILATION.y) < REACH.y);
    } while (DEEP && (tap.z += DILATION.z) < REACH.z);
}

void main() {
    take_two_threads();
    int i = GROUP.x * int(gl_WorkGroupSize.x) + int(gl_LocalInvocationID.x);
    add_window(work_of(i));
    // Adding `zero` has the places worked out again, where they would be kept in registers.
    ivec4 work = work_of(i + zero);
    ivec2 at[TILE];
    for (int t = 0; t < TILE; t++) at[t] = ivec2(work.y * GROUPS.x + work.z, work.x + spread(t));
    // What follows the sums is compiled once.
    T4 v[TILE] = sum[0];
    for (int j = WIDTH > 1 ? zero : 0; j < WIDTH; j++) {
        int block = work.w * WIDTH + j;
        if (block < OUT_BLOCKS) {
            finish(work.z, block, at, v);
            put_tile(block, at, v);
        }
        v = sum[WIDTH - 1];
    }
}
