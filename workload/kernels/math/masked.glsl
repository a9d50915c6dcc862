// The block if every bit of the mask is set, and zeros if none is.
vec4 masked(vec4 v, int mask) { return intBitsToFloat(floatBitsToInt(v) & mask); }
ivec4 masked(ivec4 v, int mask) { return v & mask; }
uvec4 masked(uvec4 v, int mask) { return v & uint(mask); }
