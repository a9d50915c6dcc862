#include "cloud/guest/runner/runner.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cloud/guest/runner/gles.h"

struct cody_runner {
    EGLDisplay display;
    EGLContext context;
    const char *renderer;
    cody_kernel_linker *link;
    const struct cody_plan *plan;
    GLuint *programs;
    GLuint *buffers;
};

static bool make_context(struct cody_runner *runner)
{
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1,
                                     EGL_NONE};

    runner->display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(runner->display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_ES_API))
        return false;
    runner->context = eglCreateContext(runner->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    return runner->context &&
           eglMakeCurrent(runner->display, EGL_NO_SURFACE, EGL_NO_SURFACE, runner->context);
}

struct cody_runner *cody_runner_start(struct cody_error *error)
{
    struct cody_runner *runner = cody_alloc(1, sizeof(*runner));

    if (!make_context(runner)) {
        cody_error_set(error,
                       "no GLES 3.1 context (EGL error %#x); install libegl-mesa0 and "
                       "libgl1-mesa-dri",
                       (unsigned)eglGetError());
        cody_runner_stop(runner);
        return NULL;
    }
    runner->link = cody_glsl_link;
    runner->renderer = (const char *)glGetString(GL_RENDERER);
    return runner;
}

void cody_runner_stop(struct cody_runner *runner)
{
    eglMakeCurrent(runner->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(runner->display);
    free(runner->programs);
    free(runner->buffers);
    free(runner);
}

const char *cody_runner_renderer(const struct cody_runner *runner)
{
    return runner->renderer;
}

void cody_runner_link_by(struct cody_runner *runner, cody_kernel_linker *link)
{
    runner->link = link;
}

bool cody_runner_describe(struct cody_runner *runner, const struct cody_kernel *kernel,
                          struct cody_writer *answer, struct cody_error *error)
{
    (void)runner, (void)kernel, (void)answer;
    return cody_fail(error, "this runner compiles only GLSL");
}

static bool create_buffer(GLuint name, const struct cody_plan_buffer *buffer,
                          struct cody_error *error)
{
    size_t size = cody_plan_buffer_size(buffer);
    void *padded = NULL;

    if (buffer->bytes)
        padded = memcpy(cody_alloc(size, 1), buffer->bytes, cody_binding_size(&buffer->binding));
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, name);
    glBufferData(GL_SHADER_STORAGE_BUFFER, (GLsizeiptr)size, padded, GL_DYNAMIC_COPY);
    free(padded);
    return glGetError() == GL_NO_ERROR ||
           cody_fail(error, "the GPU has no memory for the %zu bytes of buffer %s", size,
                     buffer->binding.name);
}

bool cody_runner_load(struct cody_runner *runner, const struct cody_plan *plan,
                      cody_buffer_created *created, void *context, struct cody_error *error)
{
    runner->plan = plan;
    free(runner->programs);
    free(runner->buffers);
    runner->programs = cody_alloc(plan->kernel_count, sizeof(GLuint));
    runner->buffers = cody_alloc(plan->buffer_count, sizeof(GLuint));
    for (uint32_t i = 0; i < plan->kernel_count; i++)
        if (!(runner->programs[i] = runner->link(&plan->kernels[i], error)))
            return false;
    glGenBuffers((GLsizei)plan->buffer_count, runner->buffers);
    for (uint32_t i = 0; i < plan->buffer_count; i++)
        if (!create_buffer(runner->buffers[i], &plan->buffers[i], error) ||
            (created && !created(context, &plan->buffers[i], error)))
            return false;
    return true;
}

bool cody_runner_dispatch(const struct cody_runner *runner, const struct cody_dispatch *dispatch,
                          struct cody_error *error)
{
    if (!cody_glsl_use(runner->programs[dispatch->kernel], dispatch, error))
        return false;
    for (uint32_t i = 0; i < CODY_DISPATCH_MAX_SLICES; i++) {
        const struct cody_slice *slice = &dispatch->slices[i];

        if (i < dispatch->slice_count)
            glBindBufferRange(GL_SHADER_STORAGE_BUFFER, i, runner->buffers[slice->buffer],
                              slice->offset, slice->size);
        else
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, i, 0);
    }
    glDispatchCompute(dispatch->groups[0], dispatch->groups[1], dispatch->groups[2]);
    GLenum cause = glGetError();

    return cause == GL_NO_ERROR ||
           cody_fail(error, "%s (GL error %#x)",
                     cause == GL_OUT_OF_MEMORY ? "out of GPU memory" : "GLES refused it", cause);
}

bool cody_runner_run(struct cody_runner *runner, bool barriers, struct cody_error *error)
{
    const struct cody_plan *plan = runner->plan;

    for (uint32_t i = 0; i < plan->dispatch_count; i++) {
        if (!cody_runner_dispatch(runner, &plan->dispatches[i], error))
            return cody_fail_within(error, "dispatch %u (kernel %s) failed", i + 1,
                                    plan->kernels[plan->dispatches[i].kernel].name);
        if (barriers)
            glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
    }
    glFlush();
    return true;
}

void *cody_runner_map(struct cody_runner *runner, uint32_t buffer, bool fill,
                      struct cody_error *error)
{
    const struct cody_binding *binding = &runner->plan->buffers[buffer].binding;

    glBindBuffer(GL_SHADER_STORAGE_BUFFER, runner->buffers[buffer]);
    void *data =
        glMapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, (GLsizeiptr)cody_binding_size(binding),
                         fill ? GL_MAP_WRITE_BIT : GL_MAP_READ_BIT);

    if (!data)
        cody_error_set(error, "cannot map buffer %s (GL error %#x)", binding->name, glGetError());
    return data;
}

void cody_runner_unmap(struct cody_runner *runner)
{
    (void)runner;
    glUnmapBuffer(GL_SHADER_STORAGE_BUFFER);
}
