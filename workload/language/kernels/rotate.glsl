// Normalises and rotates a token's queries and key, and puts its key and value in the cache. Teams
// that share those write the same there.
float element(int at, int gains, int i) {
    float v = team[at + (i >> 2)][i & 3];
    return NORMALISES_HEADS != 0 ? v * vectors[gains + i] : v;
}

float rotated(int at, int gains, int i) {
    float v = element(at, gains, i);
#if ROTARY
    bool is_second = ADJACENT != 0 ? (i & 1) != 0 : i >= ROTARY / 2;
    int apart = ADJACENT != 0 ? 1 : ROTARY / 2;
    float turns = float(POSITION) * vectors[FREQUENCIES + (ADJACENT != 0 ? i >> 1 : is_second ? i - apart : i)];
    float angle = 6.28318531 * (turns - roundEven(turns));
    float other = element(at, gains, is_second ? i - apart : i + apart);
    v = ROTARY_GAIN * (v * cos(angle) + (is_second ? other : -other) * sin(angle));
#endif
    return v;
}

uvec2 halves_of(vec4 v) { return uvec2(packHalf2x16(v.xy), packHalf2x16(v.zw)); }

void rotate() {
    for (int i = LANE; i < (HEADS + 2) * HEAD_SIZE; i += TEAM) {
        int h = i / HEAD_SIZE, row = h < HEADS ? head_of(h) * HEAD_SIZE : KV_HEAD * HEAD_SIZE + (h == HEADS ? KEYS : VALUES);
        team[OWN + (i >> 2)][i & 3] = product(row + i % HEAD_SIZE);
    }
    meet();
    for (int i = LANE; i < (HEADS + 1) * QUADS; i += TEAM) {
        int h = i / QUADS, quad = i % QUADS, at = OWN + h * QUADS;
        vec4 v = vec4(0);
        for (int e = 4 * quad; e < 4 * quad + 4; e++)
            v = vec4(v.yzw, rotated(at, gain + (h < HEADS ? 0 : HEAD_SIZE), e));
#if NORMALISES_HEADS
        float squares = 0.;
        for (int j = 0; j < QUADS; j++) squares += dot(team[at + j], team[at + j]);
        v *= inversesqrt(squares / float(HEAD_SIZE) + EPSILON);
#endif
        if (h < HEADS) {
            team[OWN + QUERIES + i] = v * (1.44269504 * inversesqrt(float(HEAD_SIZE)));
        } else {
            KEY(POSITION, quad) = halves_of(v);
            VALUE(POSITION, quad) = halves_of(team[at + QUADS + quad]);
        }
    }
}
