#include "tests/fuzz/fuzz.h"

#include <dirent.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"

#define MAX_SEED (1u << 20)
#define MAX_INPUT_CPU_SECONDS 10

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct cody_error last_refusal;

void fuzz_seed(struct cody_buffer *seed)
{
    static unsigned count;
    char *name = cody_format("made-%u", count++);
    struct cody_error error;

    if (!cody_file_write(name, seed->data, seed->size, 0666, &error))
        errx(EXIT_FAILURE, "%s", error.text);
    cody_buffer_free(seed);
    free(name);
}

void fuzz_add_part(struct cody_buffer *input, const void *data, size_t size)
{
    assert(size <= UINT16_MAX);
    cody_write_fixed(&(struct cody_writer){cody_buffer_extend(input, 2), 2, 0}, size, 2);
    cody_buffer_add(input, data, size);
}

bool fuzz_next_part(struct cody_reader *input, struct cody_buffer *part)
{
    size_t size = cody_read_fixed(input, 2);

    cody_buffer_free(part);
    if (input->failed)
        return false;
    part->size = size < input->left ? size : input->left;
    part->data = cody_alloc(part->size, 1);
    memcpy(part->data, cody_read_bytes(input, part->size), part->size);
    return true;
}

const char *fuzz_file(const void *data, size_t size)
{
    static char path[32];
    static int fd;

    if (!fd)
        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd = memfd_create("input", 0));
    if (ftruncate(fd, 0) || pwrite(fd, data, size, 0) != (ssize_t)size)
        err(EXIT_FAILURE, "%s", path);
    return path;
}

bool fuzz_explained(bool done, const struct cody_error *error)
{
    assert(done || (error->text[0] && !strchr(error->text, '\n')));
    if (!done)
        last_refusal = *error;
    return done;
}

/* Adds the target's own seeds to the folder, and names all there that it refuses. */
static bool sow(const char *folder)
{
    DIR *list = chdir(folder) ? NULL : opendir(".");
    struct cody_error error;
    bool accepted = true;

    if (!list)
        err(EXIT_FAILURE, "%s", folder);
    if (fuzz_seeds)
        fuzz_seeds();
    rewinddir(list);
    for (const struct dirent *entry; (entry = readdir(list));) {
        struct cody_buffer seed = {0};

        if (entry->d_name[0] != '.' && !(cody_file_read(entry->d_name, MAX_SEED, &seed, &error) &&
                                         fuzz_one(seed.data, seed.size))) {
            warnx("the seed %s is refused: %s", entry->d_name, last_refusal.text);
            accepted = false;
        }
        cody_buffer_free(&seed);
    }
    closedir(list);
    return accepted;
}

static void on_slow_input(int signal_number)
{
    static const char line[] = "ERROR: one input has used up its CPU time\n";

    (void)signal_number, (void)!write(STDERR_FILENO, line, sizeof(line) - 1);
    abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    if (*argc == 3 && !strcmp((*argv)[1], "--sow"))
        exit(sow((*argv)[2]) ? EXIT_SUCCESS : EXIT_FAILURE);
    signal(SIGPROF, on_slow_input);
    return 0;
}

/* libFuzzer's own timeout goes by the clock, which a busy machine would set off. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MAX_INPUT_CPU_SECONDS}, NULL);
    fuzz_one(data, size);
    return 0;
}
