/*
 * The warm-up of the GLES guest. It links the stock kernels before the snapshot, so that a plan's
 * kernel with the very same text needs no compiler. They come from the image and never from a
 * client.
 *
 * Mesa uploads a shader when it links it. DriverShim keeps each on a shelf of its own until a plan
 * uses it, so that a recording holds no other.
 */
#include <string.h>

#include "base/memory.h"
#include "cloud/guest/drivershim/control.h"
#include "cloud/guest/runner/gles.h"
#include "cloud/guest/runner/guest.h"

#define CLONE_DISPATCHES 3u /* enough for QEMU to translate the code that all of them take */

enum shelf {
    SHELF_CONTEXT,
    SHELF_UNUSED,
    SHELF_FIRST_KERNEL
};

/* For the kernels that are not in stock. Mesa builds the built-in functions on first use. */
static const struct cody_kernel warm_up_kernel = {
    .language = CODY_LANGUAGE_GLSL,
    .name = "warm-up",
    .source = "#version 310 es\n"
              "layout(local_size_x = 16) in;\n"
              "layout(std430, binding = 0) buffer B { vec4 b[]; };\n"
              "void main() {\n"
              "    int at = int(gl_GlobalInvocationID.x);\n"
              "    vec4 sum = vec4(0);\n"
              "    for (int i = 0; i < at / 3; i++) sum += b[i] * b[at].x;\n"
              "    if (at < 9) b[at] = max(exp(sum), 1.0);\n"
              "}\n",
};

static struct cody_plan stock;
static GLuint *programs;

static GLuint link_onto_shelf(const struct cody_kernel *kernel, struct cody_error *error)
{
    size_t index = (size_t)(kernel - stock.kernels);

    programs[index] = cody_glsl_link(kernel, error);
    cody_guest_control(CODY_CONTROL_SHELVE, SHELF_FIRST_KERNEL + index);
    return programs[index];
}

/* Mesa holds on to buffers that were once bound. One that was written to can be shelved. */
static bool touch_buffer(void *runner, const struct cody_plan_buffer *buffer,
                         struct cody_error *error)
{
    uint8_t *data = cody_runner_map(runner, (uint32_t)(buffer - stock.buffers), true, error);

    if (!data)
        return false;
    *data = 0;
    cody_runner_unmap(runner);
    return true;
}

static bool load_stock(struct cody_runner *runner, struct cody_error *error)
{
    if (!cody_guest_read_plan(cody_guest_stock_path(), &stock, error))
        return false;
    programs = cody_alloc(stock.kernel_count, sizeof(*programs));
    cody_runner_link_by(runner, link_onto_shelf);
    return cody_runner_load(runner, &stock, touch_buffer, runner, error);
}

static GLuint take_or_link(const struct cody_kernel *kernel, struct cody_error *error)
{
    for (uint32_t i = 0; i < stock.kernel_count; i++) {
        if (kernel->language == stock.kernels[i].language &&
            !strcmp(kernel->source, stock.kernels[i].source)) {
            cody_guest_control(CODY_CONTROL_UNSHELVE, SHELF_FIRST_KERNEL + i);
            return programs[i];
        }
    }
    /* Mesa's v3d uploads no text's code twice. */
    if (!strcmp(kernel->source, warm_up_kernel.source))
        cody_guest_control(CODY_CONTROL_UNSHELVE, SHELF_UNUSED);
    return cody_glsl_link(kernel, error);
}

bool cody_runner_warm_up(struct cody_runner *runner, struct cody_error *error)
{
    cody_guest_control(CODY_CONTROL_SHELVE, SHELF_CONTEXT);
    if ((!programs && !load_stock(runner, error)) || !cody_glsl_link(&warm_up_kernel, error))
        return false;
    cody_guest_control(CODY_CONTROL_SHELVE, SHELF_UNUSED);
    cody_guest_control(CODY_CONTROL_UNSHELVE, SHELF_CONTEXT);
    cody_runner_link_by(runner, take_or_link);
    /* A rehearsal: these jobs are dropped as Mesa submits them (guest.c). */
    bool ok = cody_runner_run(runner, false, error);

    if (stock.dispatch_count > CLONE_DISPATCHES)
        stock.dispatch_count = CLONE_DISPATCHES;
    return ok;
}
