// A product's results, of which `parts` add up to each.
layout(std430, binding = 1) restrict readonly buffer Vectors { float vectors[]; };
layout(std430, binding = 2) restrict readonly buffer Sums { float sums[]; };

float product(int row) {
    float sum = bias < 0 ? 0. : vectors[bias + row];
    for (int part = 0; part < parts; part++) sum += sums[AT(TOKEN + part, row, stride)];
    return sum;
}
