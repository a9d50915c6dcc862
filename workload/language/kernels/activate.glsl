// What a product does with its sums, by `ending`: an enum lm_ending.
layout(std430, binding = 3) restrict readonly buffer Vectors { vec4 vectors[]; };

vec4 sigmoid(vec4 v) { return 1. / (1. + exp2(min(v * -1.44269504, 120.))); }
vec4 silu(vec4 v) { return v * sigmoid(v); }
vec4 gelu(vec4 v) { return v * sigmoid(1.59576912 * v * (1. + .044715 * v * v)); }
vec4 biased(vec4 v, int quad) { return bias < 0 ? v : v + vectors[bias + quad]; }
