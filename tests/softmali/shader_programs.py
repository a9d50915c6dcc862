"""Kernels that exercise ids, divergence, memory and barriers, each with the output it must give."""
import numpy as np

from shader_plan import U, WORDS, Kernel

u = U.astype(np.int64)
PROGRAMS = {}


def program(source, expected, **shape):
    def add(name):
        PROGRAMS[name] = Kernel(source, len(expected), **shape), np.asarray(expected) % 2**32
    return add


def ids(local, groups):
    size = np.multiply(local, groups)
    z, y, x = np.indices(size[::-1]).reshape(3, -1)
    words = [axis % side | axis // side << 16 for axis, side in zip((x, y, z), local)]
    index = (z % local[2] * local[1] + y % local[1]) * local[0] + x % local[0]
    return program("""void main() {
        uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize, id = gl_GlobalInvocationID;
        o[(id.z * size.y + id.y) * size.x + id.x] +=
            uvec4(gl_LocalInvocationID | gl_WorkGroupID << 16, gl_LocalInvocationIndex);
    }""", np.stack([*words, index], 1).ravel(), local=local, groups=groups, element="uvec4")


ids((3, 2, 2), (5, 7, 3))("ids_in_small_groups")
ids((7, 5, 3), (3, 4, 2))("ids_in_large_groups")
ids((1, 1, 1), (1100, 1, 1))("ids_in_single_threads")


def wander(value):
    total = 0
    if value % 11 == 0:
        return 0
    for i in range(value % 13):
        if (value >> i) & 3 == 0:
            continue
        n = (value >> 4) % 27 + i + 1
        while n != 1:
            n = 3 * n + 1 if n & 1 else n // 2
            total += 1
            if n == 40:
                break
        total += {0: 100, 1: 1200, 2: 200}.get((value + i) % 2**32 % 5, 7)
    return total


program("""void main() {
    uint value = u[gl_GlobalInvocationID.x], total = 0u;
    if (value % 11u == 0u) return;
    for (uint i = 0u; i < value % 13u; i++) {
        if ((value >> i & 3u) == 0u) continue;
        for (uint n = (value >> 4) % 27u + i + 1u; n != 1u;) {
            if ((n & 1u) == 1u) n = 3u * n + 1u; else n /= 2u;
            total++;
            if (n == 40u) break;
        }
        switch ((value + i) % 5u) {
        case 0u: total += 100u; break;
        case 1u: total += 1000u;
        case 2u: total += 200u; break;
        default: total += 7u;
        }
    }
    o[gl_GlobalInvocationID.x] = total;
}""", [wander(int(value)) for value in u[:640]], groups=(10, 1, 1))("divergence")


def scan(size, count):
    return program(f"""shared uint sums[{size}];
    void main() {{
        uint i = gl_LocalInvocationID.x;
        sums[i] = u[gl_GlobalInvocationID.x];
        for (uint step = 1u; step < {size}u; step *= 2u) {{
            uint left = 0u;
            barrier();
            if (i >= step) left = sums[i - step];
            barrier();
            sums[i] += left;
        }}
        o[gl_GlobalInvocationID.x] = sums[i];
    }}""", u[:size * count].reshape(count, size).cumsum(1).ravel(), local=(size, 1, 1),
                   groups=(count, 1, 1))


scan(256, 16)("barriers_across_batches")
scan(100, 9)("barriers_in_a_partial_batch")
scan(12, 23)("barriers_in_merged_groups")

rounds = np.arange(24) % 5
program("""shared uint ring[8];
void main() {
    uint i = gl_LocalInvocationID.x, mine = u[gl_GlobalInvocationID.x];
    for (uint n = 0u; n < gl_WorkGroupID.x % 5u; n++) {
        ring[i] = mine;
        barrier();
        mine = ring[(i + 1u) % 8u];
        barrier();
    }
    o[gl_GlobalInvocationID.x] = mine;
}""", np.concatenate([np.roll(u[8 * g:8 * g + 8], -n) for g, n in enumerate(rounds)]),
        local=(8, 1, 1), groups=(24, 1, 1))("groups_that_differ_in_their_barriers")

s = U.view(np.int32).astype(np.int64)
program("""void main() {
    uint value = u[gl_GlobalInvocationID.x];
    atomicAdd(o[0], value);
    atomicMax(o[1], value >> 1);
    atomicOr(o[2], value & 0x0f0f0f0fu);
    atomicXor(o[3], value);
    atomicAdd(o[4], 0xffffffffu);
    for (uint old = 0u, seen; (seen = atomicCompSwap(o[5], old, old + 3u)) != old;) old = seen;
    atomicAdd(o[6], atomicAdd(o[7], 1u));
    atomicAdd(o[8], atomicExchange(o[9], 5u));
    atomicAdd(o[16u + value % 16u], 1u);
}""", [u.sum(), u.max() >> 1, 0x0f0f0f0f, np.bitwise_xor.reduce(u), -WORDS, 3 * WORDS,
       sum(range(WORDS)), WORDS, 5 * (WORDS - 1), 5, *[0] * 6, *np.bincount(u % 16)],
        groups=(WORDS // 64, 1, 1))("atomics")

program("""shared int least, most;
shared uint lowest, all_of;
void main() {
    uint value = u[gl_GlobalInvocationID.x];
    least = 0x7fffffff; most = -0x7fffffff; lowest = all_of = ~0u;
    barrier();
    atomicMin(least, int(value));
    atomicMax(most, int(value));
    atomicMin(lowest, value);
    atomicAnd(all_of, value | 0xfffff0f0u);
    barrier();
    o[gl_WorkGroupID.x] = uvec4(least, most, lowest, all_of);
}""", np.stack([s.reshape(-1, 4).min(1), s.reshape(-1, 4).max(1), u.reshape(-1, 4).min(1),
                np.bitwise_and.reduce(u.reshape(-1, 4) | 0xfffff0f0, 1)], 1).ravel(),
        local=(4, 1, 1), groups=(WORDS // 4, 1, 1), element="uvec4")("shared_atomics")

program("""void main() {
    uint i = gl_GlobalInvocationID.x, counts[64];
    for (int k = 0; k < 64; k++) counts[k] = 0u;
    for (uint k = 0u; k < gl_NumWorkGroups.x; k++) counts[u[i + k] % 64u] += k;
    o[i] = counts[u[i + 3u] % 64u];
}""", [sum(k for k in range(20) if u[i + k] % 64 == u[i + 3] % 64) for i in range(2560)],
        local=(128, 1, 1), groups=(20, 1, 1))("an_array_in_thread_storage")

LIVE = range(90)
program("void main() { uint i = gl_GlobalInvocationID.x;"
        + "".join(f"uint v{k} = u[i + {k}u];" for k in LIVE)
        + "for (uint n = 0u; n < gl_NumWorkGroups.y; n++) {"
        + "".join(f"v{k} += v{k - 1};" for k in LIVE[1:]) + "}"
        + "o[i] = " + " ^ ".join(f"v{k}" for k in LIVE) + "; }",
        [np.bitwise_xor.reduce(u[i:i + 90].cumsum().cumsum()) for i in range(512)],
        groups=(8, 2, 1))("spilled_registers")

at = u[:256] % 1000 * 4
program("""layout(std430, binding = 0) readonly buffer U2 { uvec2 pairs[]; };
layout(std430, binding = 0) readonly buffer U3 { uvec3 triples[]; };
layout(std430, binding = 0) readonly buffer U4 { uvec4 quads[]; };
void main() {
    uint i = gl_GlobalInvocationID.x, at = u[i] % 1000u;
    uvec4 sum = uvec4(triples[at], u.length()) + pairs[2u * at].yxxy + quads[gl_WorkGroupID.x];
    if (i % 3u == 0u) sum += quads[at].wzyx;
    o[i] = sum;
}""", (np.stack([u[at], u[at + 1], u[at + 2], 0 * at + WORDS], 1) + u[at[:, None] + [1, 0, 0, 1]]
       + u[:16].reshape(4, 4).repeat(64, 0)
       + u[at[:, None] + [3, 2, 1, 0]] * (np.arange(256) % 3 == 0)[:, None]).ravel(),
        groups=(4, 1, 1), element="uvec4")("gathers")
