// A workgroup takes a token and up to four query heads that share their keys. Its part of `team` has
// those heads with the key and the value, the finished queries, what its invocations tell each other,
// and a vec4 for each key, with a lane for each head.
layout(std430, binding = 3) restrict coherent buffer Cache { uvec2 cache[]; };
layout(std430, binding = 4) restrict coherent buffer Team { vec4 team[]; };
#define QUADS (HEAD_SIZE / 4)
#define OWN ((TOKEN * KV_HEADS * TEAMS + int(gl_WorkGroupID.x)) * TEAM_SIZE)
#define QUERIES (6 * QUADS)
#define TOLD (10 * QUADS)
#define SCORES (TEAM_SIZE - CONTEXT)
#define KV_HEAD (int(gl_WorkGroupID.x) / TEAMS)
#define POSITION min(position + TOKEN, CONTEXT - 1)
// Invocations that are neighbours read neighbouring keys, and neighbouring quads of a value.
#define KEY(key, quad) cache[(KV_HEAD * QUADS + (quad)) * CONTEXT + (key)]
#define VALUE(key, quad) cache[((KV_HEADS + KV_HEAD) * CONTEXT + (key)) * QUADS + (quad)]

// The last team of a group may have a head twice.
int head_of(int h) { return KV_HEAD * GROUP + min(int(gl_WorkGroupID.x) % TEAMS * HEADS + h, GROUP - 1); }
