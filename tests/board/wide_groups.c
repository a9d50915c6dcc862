/*
 * Preloaded into piglit, this has Mesa's GLSL compiler accept workgroups of $WIDE_GROUPS threads.
 *
 * Some tests count on desktop OpenGL's 1024 threads. Panfrost offers 256 on every GPU, and unlike
 * the version this has no override, so they would end before anything reached the GPU.
 */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* As Mesa's context holds them: groups along each axis, threads along each, and threads in all. */
static const uint32_t panfrost_limits[] = {65535, 65535, 65535, 256, 256, 256, 256};
#define FIRST_OF_THREADS 3u

static int find_context(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    if (!strstr(library->dlpi_name, "libgallium"))
        return 0;
    void *(*get)(void) = dlsym(dlopen(library->dlpi_name, RTLD_LAZY), "_mesa_glapi_get_context");

    *(void **)context = get ? get() : NULL;
    return 1;
}

bool waffle_make_current(void *display, void *window, void *context);

bool waffle_make_current(void *display, void *window, void *context)
{
    bool (*real)(void *, void *, void *) = dlsym(RTLD_NEXT, __func__);
    bool done = real(display, window, context);
    const char *threads = getenv("WIDE_GROUPS");
    void *mesa = NULL;

    if (!done || !context || !threads)
        return done;
    dl_iterate_phdr(find_context, &mesa);
    if (!mesa)
        errx(1, "cannot find Mesa's context");
    uint32_t *limits =
        memmem(mesa, malloc_usable_size(mesa), panfrost_limits, sizeof(panfrost_limits));

    for (size_t i = FIRST_OF_THREADS; limits && i < sizeof(panfrost_limits) / sizeof(*limits); i++)
        limits[i] = (uint32_t)strtoul(threads, NULL, 10);
    return true;
}
