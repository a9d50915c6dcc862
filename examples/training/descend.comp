// Moves a dense layer's weights and biases against their gradient.
layout(local_size_x = GROUP) in;
layout(std430, binding = 0) readonly buffer X { float x[]; };
layout(std430, binding = 1) readonly buffer Error { float error[]; };
layout(std430, binding = 2) readonly buffer Rate { float rate; };
layout(std430, binding = 3) buffer W { float w[]; };

void main()
{
    int at = int(gl_GlobalInvocationID.x), row = at / OUT, unit = at % OUT;

    if (row > IN || rate == 0.0)
        return;
    float sum = 0.0;

    for (int item = 0; item < BATCH; item++)
        sum += (row == IN ? 1.0 : x[item * IN + row]) * error[item * OUT + unit];
    w[at] -= rate * sum;
}
