// With room for a rough root that has been through two approximations, each some units off.
float if_close(float corrected, float rough) {
    int steps = min(floatBitsToInt(corrected), 0x7fc00000) - floatBitsToInt(rough);
    return mix(rough, corrected, uint(steps + 16) <= 32u);
}
