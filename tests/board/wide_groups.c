/*
 * Preloaded into piglit, this raises the workgroup size that Mesa's GLSL compiler accepts.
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
#include <string.h>

/* As Mesa's context holds them: groups along each axis, threads along each, and threads in all. */
static const uint32_t panfrost_limits[] = {65535, 65535, 65535, 256, 256, 256, 256};
static const uint32_t g57_limits[] = {65535, 65535, 65535, 512, 512, 512, 512};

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
    void *mesa = NULL;

    if (!done || !context)
        return done;
    dl_iterate_phdr(find_context, &mesa);
    if (!mesa)
        errx(1, "cannot find Mesa's context");
    void *limits = memmem(mesa, malloc_usable_size(mesa), panfrost_limits, sizeof(panfrost_limits));

    if (limits)
        memcpy(limits, g57_limits, sizeof(g57_limits));
    return true;
}
