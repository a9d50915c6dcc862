"""GLSL expressions, each with its value as NumPy computes it."""
import numpy as np

from shader_plan import F, U, Kernel

N = 1024
a, b, c = U[:3 * N].reshape(3, N).astype(np.int64)
s, t = U[:2 * N].reshape(2, N).view(np.int32).astype(np.int64)
x, y, z = F[:3 * N].reshape(3, N).astype(np.float64)
p, q, r = F[:3 * N].reshape(3, N).astype(np.float16).astype(np.float64)

START = f"""
uint upper(uint a, uint b) {{ uint high, low; umulExtended(a, b, high, low); return high; }}
void main() {{
    uint i = gl_GlobalInvocationID.x, a = u[i], b = u[i + {N}u], c = u[i + {2 * N}u], high;
    int s = int(a), t = int(b), e;
    float x = f[i], y = f[i + {N}u], z = f[i + {2 * N}u], whole;
    mediump float p = x, q = y, r = z;
    mediump vec2 v = vec2(x, y), w = vec2(z, x);
    mediump int m = s >> 25, n = t >> 25;
"""


def each(function, *arrays):
    return np.array([function(*map(int, values)) for values in zip(*arrays)], np.int64)


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def half_bits(value):
    return value.astype(np.float32).astype(np.float16).view(np.uint16).astype(np.int64)


def halves(bits):
    return bits.astype(np.uint16).view(np.float16).astype(np.float64)


def float_bits(value):
    return value.astype(np.float32).view(np.uint32)


def single(value):
    return value.astype(np.float32).astype(np.float64)


EXACT = {
    "a + b": a + b,
    "a - b * c": a - (b * c.astype(object) % 2**32).astype(np.int64),
    "-s": -s,
    "abs(s)": abs(s),
    "sign(s)": np.sign(s),
    "a / max(b, 1u)": a // np.maximum(b, 1),
    "a % max(b, 1u)": a % np.maximum(b, 1),
    "a / 7u": a // 7,
    "s / 13": np.trunc(s / 13),
    "s / (t >> 8 & 0xffff | 2)": np.trunc(s / (t >> 8 & 0xffff | 2)),
    "a & ~b | c ^ a": a & ~b | c ^ a,
    "~(a | b)": ~(a | b),
    "a << (b & 31u)": a << (b & 31),
    "a >> (b & 31u)": a >> (b & 31),
    "s >> (t & 31)": s >> (t & 31),
    "min(a, b)": np.minimum(a, b),
    "max(s, t)": np.maximum(s, t),
    "clamp(s, -100, 100)": np.clip(s, -100, 100),
    "a < b ? c : a": np.where(a < b, c, a),
    "s >= t && a != c": (s >= t) & (a != c),
    "s <= t || a == c": (s <= t) | (a == c),
    "bitCount(a)": each(int.bit_count, a),
    "findMSB(a)": each(int.bit_length, a) - 1,
    "findMSB(s)": each(int.bit_length, np.where(s < 0, ~s, s)) - 1,
    "findLSB(a)": each(int.bit_length, a & -a) - 1,
    "bitfieldReverse(a)": each(lambda v: int(f"{v:032b}"[::-1], 2), a),
    "bitfieldExtract(s, t & 15, 9)": signed(s >> (t & 15), 9),
    "bitfieldExtract(s, 8, 8)": signed(s >> 8, 8),
    "bitfieldExtract(s, 16, 16) + t": (s >> 16) + t,
    "(a >> 16 & 255u) + (b & 65535u)": (a >> 16 & 255) + (b & 65535),
    "bitfieldInsert(a, b, 4, 12)": a & ~0xfff0 | b << 4 & 0xfff0,
    "upper(a, b)": each(lambda v, w: v * w >> 32, a, b),
    "(uaddCarry(a, b, high), high)": a + b >> 32,
    "(usubBorrow(a, b, high), high)": a < b,
    "a + min(b, ~a)": np.minimum(a + b, 2**32 - 1),
    "m * n + m": (s >> 25) * (t >> 25) + (s >> 25),
    "max(m, n) - abs(n)": np.maximum(s >> 25, t >> 25) - abs(t >> 25),
    "int(x * 1000.)": np.trunc(single(x * 1000)),
    "uint(min(abs(x), 7.) * 6e8)": np.trunc(single(np.minimum(abs(x), 7) * 6e8)),
    "x < y": x < y,
    "x >= y || x != z": (x >= y) | (x != z),
    "isnan(uintBitsToFloat(a))": np.isnan(a.astype(np.uint32).view(np.float32)),
    "isinf(1. / (x - 8.))": x == 8,
    "p < q": p < q,
    "(frexp(x, e), e)": np.frexp(x)[1],
    "floatBitsToUint(float(a))": float_bits(a),
    "floatBitsToUint(float(s))": float_bits(s),
    "floatBitsToUint(x * y)": float_bits(x * y),
    "floatBitsToUint(abs(x) - y)": float_bits(abs(x) - y),
    "packHalf2x16(vec2(x, y))": half_bits(x) | half_bits(y) << 16,
    "packUnorm4x8(vec4(x, y, z, 1))": 255 << 24 | sum(
        np.rint(single(np.clip(v, 0, 1) * 255)).astype(np.int64) << 8 * byte
        for byte, v in enumerate((x, y, z))),
    "packSnorm2x16(vec2(x, 0))":
        np.rint(single(np.clip(x, -1, 1) * 32767)).astype(np.int64) & 0xffff,
}

# Within a few units in the last place.
CLOSE = {
    "x * y + z": x * y + z,
    "x / y": x / y,
    "min(x, -y)": np.minimum(x, -y),
    "max(abs(x), z)": np.maximum(abs(x), z),
    "clamp(x + y, 0., 1.)": np.clip(x + y, 0, 1),
    "clamp(x, -1., 1.)": np.clip(x, -1, 1),
    "max(x * y, 0.)": np.maximum(x * y, 0),
    "floor(x)": np.floor(x),
    "ceil(x)": np.ceil(x),
    "trunc(x)": np.trunc(x),
    "roundEven(x)": np.rint(x),
    "fract(x)": x - np.floor(x),
    "modf(x, whole)": np.modf(x)[0],
    "sign(x) * step(y, z)": np.sign(x) * (z >= y),
    "x > y ? z : x": np.where(x > y, z, x),
    "sqrt(abs(x))": np.sqrt(abs(x)),
    "sqrt(max(x, 0.))": np.sqrt(np.maximum(x, 0)),
    "inversesqrt(abs(x))": abs(x) ** -.5,
    "exp2(x)": 2 ** x,
    "exp(x)": np.exp(x),
    "exp2(x * 1e3 - 1e5)": 0 * x,
    "1. / exp2(x * x + 128.)": 0 * x,
    "log2(abs(x))": np.log2(abs(x)),
    "log(float(a) + 1.)": np.log(a + 1.),
    "max(log2(max(x, 0.)), -99.)": np.where(x > 0, np.log2(abs(x)), -99),
    "pow(abs(x), y * .25)": abs(x) ** (y / 4),
    "frexp(x, e)": np.frexp(x)[0],
    "ldexp(x, t >> 27)": x * 2. ** (t >> 27),
    "unpackHalf2x16(a & 0xbfffbfffu).y": halves(a >> 16 & 0xbfff),
    "unpackUnorm2x16(a).y": (a >> 16) / 65535,
    "float(a >> 8 & 255u)": a >> 8 & 255,
    "float(bitfieldExtract(s, 16, 8))": signed(s >> 16, 8),
}

# Mesa's sine takes pi as 3.14159, and its tangents are short polynomials.
APPROXIMATE = {
    "sin(x)": np.sin(x),
    "cos(x)": np.cos(x),
    "tanh(x)": np.tanh(x),
    "atan(x, y)": np.arctan2(x, y),
}


def medium(kind):
    """For a Mali, Mesa computes these in 16 bits, but not a single operation: hence the sums."""
    p, q, r = F[:3 * N].reshape(3, N).astype(kind).astype(np.float64)
    h = (p + q).astype(kind).astype(np.float64)
    k = (s >> 25) + (t >> 25)
    return {
        "floor(p + q) - r": np.floor(h) - r,
        "(p + q) * q + r": h * q + r,
        "max(p + q, -abs(r))": np.maximum(h, -abs(r)),
        "clamp((p + q) * r, 0., 1.)": np.clip(h * r, 0, 1),
        "1. / (abs(p + q) + .3)": 1 / (abs(h) + .3),
        "inversesqrt(abs(p + q) + 1.)": (abs(h) + 1) ** -.5,
        "p + q < r ? r * r : p + q": np.where(h < r, r * r, h),
        "dot(v * w, v.yx)": p * r * q + q * p * p,
        "(min(v + v.yx, w.yx) - w).y": np.minimum(h, r) - p,
        "float(m + n) * (p + q)": k * h,
        "float(int(p + q) * 3)": np.trunc(h) * 3,
        "float((m + n) * n + m)": k * (t >> 25) + (s >> 25),
        "float(max(m + n, n) - abs(m + n) >> 1)": np.maximum(k, t >> 25) - abs(k) >> 1,
        "float(m + n < 9 ? m + n & 12 : m + n << 2)": np.where(k < 9, k & 12, k << 2),
        "unpackSnorm4x8(a).z": np.maximum(signed(s >> 16, 8) / 127, -1),
    }


HALF = medium(np.float16)


def kernel(expressions, result, to_word):
    lines = [f"{{ {result} it = {result.split()[-1]}(({expression}));"
             f"o[i + {row * N}u] = {to_word}(it); }}"
             for row, expression in enumerate(expressions)]
    return Kernel(START + "\n".join(lines) + "}", N * len(lines), (N // 64, 1, 1))


KERNELS = {
    "exact": kernel(EXACT, "uint", ""),
    "close": kernel(CLOSE, "float", "floatBitsToUint"),
    "approximate": kernel(APPROXIMATE, "float", "floatBitsToUint"),
    "half": kernel(HALF, "mediump float", "floatBitsToUint"),
}
