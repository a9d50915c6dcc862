/* Usage: classify RECORDING WEIGHTS IMAGE.png. Prints the class of a greyscale image. */
#include <err.h>
#include <png.h>

#include "base/file.h"
#include "client/gpu/gpu.h"
#include "client/host/host.h"
#include "proto/net/credentials.h"

static void check(enum cody_status status)
{
    if (status != CODY_OK)
        errx(1, "%s", cody_status_text(status));
}

int main(int argc, char **argv)
{
    struct cody_error error = {"usage: classify RECORDING WEIGHTS IMAGE.png"};
    struct cody_buffer recording = {0}, weights = {0};
    struct cody_pinned_roots roots;
    struct cody_gpu *gpu;
    png_image image = {.version = PNG_IMAGE_VERSION};
    uint8_t pixels[28 * 28];
    float input[28 * 28], scores[10];

    if (argc != 4 || !cody_file_read(argv[1], 1 << 30, &recording, &error) ||
        !cody_file_read(argv[2], 1 << 30, &weights, &error) || !cody_roots_load(&roots, &error) ||
        !(gpu = cody_gpu_open(NULL, NULL, &error)))
        errx(1, "%s", error.text);
    png_image_begin_read_from_file(&image, argv[3]);
    image.format = PNG_FORMAT_GRAY;
    if (image.width != 28 || image.height != 28 || !png_image_finish_read(&image, 0, pixels, 0, 0))
        errx(1, "%s is not a PNG of 28 by 28 pixels", argv[3]);
    for (size_t i = 0; i < sizeof(pixels); i++)
        input[i] = pixels[i] / 255.0f;

    struct cody_replay *replay = cody_replay_open(&(struct cody_replay_config){
        .host = &cody_process_host, .port = cody_gpu_port(gpu), .roots = cody_roots_of(&roots)});
    check(replay ? cody_replay_load(replay, recording.data, recording.size) : CODY_NO_MEMORY);
    check(cody_replay_bind_weights(replay, weights.data, weights.size));
    check(cody_replay_bind(replay, cody_replay_find(replay, CODY_ROLE_INPUT, 0), input,
                           sizeof(input)));
    check(cody_replay_run(replay));
    check(cody_replay_read(replay, cody_replay_find(replay, CODY_ROLE_OUTPUT, NULL), scores,
                           sizeof(scores)));
    cody_replay_close(replay);

    size_t best = 0;
    for (size_t i = 1; i < CODY_COUNT(scores); i++)
        best = scores[i] > scores[best] ? i : best;
    printf("%zu\n", best);
    return 0;
}
