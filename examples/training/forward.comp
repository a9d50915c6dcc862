// A dense layer, from IN values to OUT.
layout(local_size_x = GROUP) in;
layout(std430, binding = 0) readonly buffer X { float x[]; };
layout(std430, binding = 1) readonly buffer W { float w[]; };
layout(std430, binding = 2) writeonly buffer Y { float y[]; };

void main()
{
    int at = int(gl_GlobalInvocationID.x), item = at / OUT, unit = at % OUT;

    if (item >= BATCH)
        return;
    float sum = w[IN * OUT + unit];

    for (int i = 0; i < IN; i++)
        sum += x[item * IN + i] * w[i * OUT + unit];
    y[at] = RELU == 1 ? max(sum, 0.0) : sum;
}
