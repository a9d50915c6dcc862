// A V3D takes the reciprocal of an inverse root, which for the largest floats can reach 2^64. The
// square of that overflows, since no product is fused with a sum.
float bounded_root(float a) {
    int bits = floatBitsToInt(sqrt(a));
    return intBitsToFloat(mix(bits, 0x5f7fffff, uint(bits - 0x5f800000) < 16u));
}
#define sqrt(a) bounded_root(a)
