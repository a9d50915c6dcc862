/* The files of a cloud's cache: an image's manifest, or a snapshot. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "cloud/vm/image.h"
#include "cloud/vm/snapshot_file.h"
#include "tests/fuzz/fuzz.h"

static void open_parts(int *parts)
{
    for (unsigned i = 0; i < CODY_SNAPSHOT_PARTS; i++)
        parts[i] = memfd_create("part", 0);
}

static void close_parts(const int *parts)
{
    for (unsigned i = 0; i < CODY_SNAPSHOT_PARTS; i++)
        close(parts[i]);
}

/* A folder in the working one, with the input as its manifest. */
static bool is_image(const char *input)
{
    struct cody_error error = {""};

    assert(cody_folder_make(".image", 0700, &error));
    assert(!symlink(input, ".image/manifest"));
    struct cody_image *image = cody_image_open(".image", &error);

    cody_folder_remove(".image");
    cody_image_close(image);
    return fuzz_explained(image, &error);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    const char *input = fuzz_file(data, size);
    int parts[CODY_SNAPSHOT_PARTS];

    open_parts(parts);
    bool is_snapshot = cody_snapshot_file_load("", input, parts);

    close_parts(parts);
    return is_snapshot || is_image(input);
}

void fuzz_seeds(void)
{
    struct cody_buffer seed = {0};
    int parts[CODY_SNAPSHOT_PARTS];

    open_parts(parts);
    for (unsigned i = 0; i < CODY_SNAPSHOT_PARTS; i++)
        assert(write(parts[i], "bytes", i + 1) > 0);
    assert(cody_folder_make(".snapshots", 0700, &(struct cody_error){0}));
    cody_snapshot_file_store(".snapshots", "one", parts, 1);
    assert(cody_file_read(".snapshots/one", 1u << 20, &seed, &(struct cody_error){0}));
    fuzz_seed(&seed);
    cody_folder_remove(".snapshots");
    close_parts(parts);
}
