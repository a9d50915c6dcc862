// Takes the gradient from the logits back through the second layer and the ReLU.
layout(local_size_x = GROUP) in;
layout(std430, binding = 0) readonly buffer Later { float later[]; };
layout(std430, binding = 1) readonly buffer W { float w[]; };
layout(std430, binding = 2) readonly buffer Hidden { float hidden[]; };
layout(std430, binding = 3) writeonly buffer Error { float error[]; };

void main()
{
    int at = int(gl_GlobalInvocationID.x), item = at / HIDDEN, unit = at % HIDDEN;

    if (item >= BATCH)
        return;
    float sum = 0.0;

    for (int i = 0; i < CLASSES; i++)
        sum += later[item * CLASSES + i] * w[unit * CLASSES + i];
    error[at] = hidden[at] > 0.0 ? sum : 0.0;
}
