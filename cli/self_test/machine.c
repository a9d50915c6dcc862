#include "cli/self_test/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "client/gpu/gpu.h"
#include "client/gpu/soc.h"
#include "client/host/describe.h"
#include "cody.h"
#include "proto/core/family.h"

#define LABEL "%-12s "
#define MAX_PROPERTY 4096u

/* A file of sysfs, if there is one. A device tree parts its texts with NULs. */
static void add_file(struct cody_buffer *report, const char *label, const char *folder,
                     const char *name)
{
    char *path = cody_format("%s/%s", folder, name);
    struct cody_buffer text = {0};
    struct cody_error ignored;

    if (cody_file_read(path, MAX_PROPERTY, &text, &ignored) && text.size) {
        cody_buffer_printf(report, LABEL, label);
        for (size_t at = 0, length; at < text.size; at += length + 1) {
            length = strcspn((char *)text.data + at, "\n");
            cody_buffer_printf(report, "%s", at ? " " : "");
            cody_describe_text(report, (char *)text.data + at, length);
        }
        cody_buffer_printf(report, "\n");
    }
    cody_buffer_free(&text);
    free(path);
}

static void add_board(struct cody_buffer *report)
{
    char *device;
    const struct cody_board_gpu *gpu = cody_board_find_gpu(&device);

    if (!gpu)
        return;
    char *link = cody_format("%s/driver", device), *driver = realpath(link, NULL);

    add_file(report, "board", "/sys/firmware/devicetree/base", "compatible");
    add_file(report, gpu->name, device, "of_node/compatible");
    cody_buffer_printf(report, LABEL "%s\n", "driver", driver ? basename(driver) : "none");
    add_file(report, "clock_mhz", "/sys/module/cody_gpu/parameters", "clock_mhz");
    free(driver);
    free(link);
    free(device);
}

static void add_gpu(struct cody_buffer *report, const struct cody_gpu *gpu)
{
    const struct cody_gpu_identity *identity = cody_gpu_identity(gpu);
    const struct cody_family *family = cody_family_of(identity);
    struct cody_architecture architecture = cody_gpu_architecture(identity);

    cody_buffer_printf(report, LABEL "%s: %s v%u, %s, %s\n", "GPU", cody_gpu_name(gpu),
                       architecture.name, architecture.version, identity->soc,
                       identity->simulated ? "simulated" : "physical");
    for (unsigned i = 0; i < family->feature_count; i++) {
        cody_buffer_printf(report, LABEL "%08x ", i ? "" : "registers", identity->features[i]);
        cody_describe_register(report, identity, family->feature_regs[i]);
        cody_buffer_printf(report, "\n");
    }
}

bool self_test_describe_machine(struct cody_buffer *report, const char *gpu,
                                struct cody_error *error)
{
    struct utsname system;

    uname(&system);
    cody_buffer_printf(report, LABEL "%s\n", "cody", cody_version());
    cody_buffer_printf(report, LABEL "%s %s %s, with pages of %d bytes\n", "kernel", system.sysname,
                       system.release, system.machine, getpagesize());
    add_board(report);
    struct cody_gpu *opened = cody_gpu_open(gpu, NULL, error);

    if (!opened)
        return false;
    add_gpu(report, opened);
    cody_gpu_close(opened);
    return true;
}
