// Attention over the cache, up to the token's own position. The invocations share out the keys to
// make the weights. To weigh the values, they share out the quads, and the keys in PARTS.
layout(std430, binding = 5) restrict writeonly buffer Y { float y[]; };
#define PARTS (TEAM / QUADS)
#define EACH_HEAD for (int h = 0; h < HEADS; h++)

vec4 floats_of(uvec2 u) { return vec4(unpackHalf2x16(u.x), unpackHalf2x16(u.y)); }

void weigh_keys(int own, int keys) {
    vec4 top = vec4(-3e38);
    for (int key = LANE; key < keys; key += TEAM) {
        vec4 score = vec4(0);
        for (int quad = 0; quad < QUADS; quad++) {
            vec4 k = floats_of(KEY(key, quad));
            EACH_HEAD {
                vec4 q = team[own + QUERIES + h * QUADS + quad];
                score[h] = score[h] + q.x * k.x + q.y * k.y + q.z * k.z + q.w * k.w;
            }
        }
        team[own + SCORES + key] = score;
        top = max(top, score);
    }
    team[own + TOLD + LANE] = top;
    meet();
    for (int i = 0; i < min(keys, TEAM); i++) top = max(top, team[own + TOLD + i]);
    for (int key = LANE; key < keys; key += TEAM) team[own + SCORES + key] = exp2(team[own + SCORES + key] - top);
    meet();
}

void attend() {
    int own = OWN, keys = POSITION + 1, quad = LANE % QUADS;
    weigh_keys(own, keys);
    mat4 sum = mat4(0);
    vec4 total = vec4(0);
    for (int key = LANE < PARTS * QUADS ? LANE / QUADS : keys; key < keys; key += PARTS) {
        vec4 weight = team[own + SCORES + key], v = floats_of(VALUE(key, quad));
        EACH_HEAD sum[h] += weight[h] * v;
        total += weight;
    }
    EACH_HEAD team[own + TOLD + h * TEAM + LANE] = sum[h];
    team[own + TOLD + 4 * TEAM + LANE] = total;
    meet();
    for (int i = LANE; i < HEADS * QUADS; i += TEAM) {
        int h = i / QUADS;
        vec4 v = vec4(0);
        float all = 0.;
        for (int lane = i % QUADS; lane < PARTS * QUADS; lane += QUADS) {
            v += team[own + TOLD + h * TEAM + lane];
            all += team[own + TOLD + 4 * TEAM + lane][h];
        }
        for (int e = 0; e < 4; e++)
            y[AT(TOKEN, head_of(h) * HEAD_SIZE + i % QUADS * 4 + e, KV_HEADS * GROUP * HEAD_SIZE)] = v[e] / all;
    }
}
