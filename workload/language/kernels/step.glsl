// What every kernel knows of the run (proto/core/language.h). A row of workgroups takes a token.
layout(std430, binding = 0) restrict readonly buffer Step { int position, unused, ids[]; };
#define LANE int(gl_LocalInvocationID.x)
#if TILE == 1
#define TOKEN 0
#define TOKENS 1
#else
#define TOKEN int(gl_WorkGroupID.y)
#define TOKENS (CHUNK - unused)
#endif
// What a product reads and writes lies as [tiles, width, TILE].
#define AT(token, k, width) (((token) / TILE * (width) + (k)) * TILE + (token) % TILE)

void meet() {
    memoryBarrierBuffer();
    barrier();
}
