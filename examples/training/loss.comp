// Each image's class and cross-entropy, and the gradient of the batch's mean cross-entropy.
layout(local_size_x = GROUP) in;
layout(std430, binding = 0) readonly buffer Logits { float logits[]; };
layout(std430, binding = 1) readonly buffer Labels { int labels[]; };
layout(std430, binding = 2) writeonly buffer Error { float error[]; };
layout(std430, binding = 3) writeonly buffer Losses { float losses[]; };
layout(std430, binding = 4) writeonly buffer Answers { int answers[]; };

void main()
{
    int item = int(gl_GlobalInvocationID.x), row = item * CLASSES, best = 0;

    if (item >= BATCH)
        return;
    for (int i = 1; i < CLASSES; i++)
        best = logits[row + i] > logits[row + best] ? i : best;
    int label = clamp(labels[item], 0, CLASSES - 1);
    float top = logits[row + best], sum = 0.0;

    for (int i = 0; i < CLASSES; i++)
        sum += exp(logits[row + i] - top);
    for (int i = 0; i < CLASSES; i++)
        error[row + i] = (exp(logits[row + i] - top) / sum - float(i == label)) / float(BATCH);
    losses[item] = log(sum) + top - logits[row + label];
    answers[item] = best;
}
