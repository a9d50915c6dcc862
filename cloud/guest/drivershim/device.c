// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Starts DriverShim from the driver's probe, and ends the run at the driver's first complaint. */
#include <linux/console.h>
#include <linux/pm_runtime.h>

#include "cloud/guest/drivershim/redirect.h"
#include "cloud/guest/drivershim/shim.h"

/*
 * The guest's log level lets only warnings and errors through. The driver carries on after most of
 * its own, but what it does next is recovery, which a recording must not hold.
 */
static void on_message(struct console *console, const char *text, unsigned length)
{
    static char line[512];
    char *at = line;

    if (!strnstr(text, KBUILD_MODNAME, length))
        return;
    for (unsigned i = 0; i + 1 < length && at < line + sizeof(line) - 2; i++) {
        if (text[i] == '\n')
            *at++ = ';';
        *at++ = text[i] == '\n' ? ' ' : text[i];
    }
    cody_link_fail("%.*s", (int)(at - line), line);
}

const struct drm_driver *cody_device_interpose(const struct drm_driver *original,
                                               struct device *parent)
{
    static struct console listener = {.name = "cody", .write = on_message, .flags = CON_ENABLED};
    static struct drm_driver driver;
    int status = cody_link_open();

    driver = *original;
    cody_memory_interpose(&driver);
    status = status ?: cody_jobs_interpose(&driver);
    status = status ?: cody_control_open();
    if (status)
        return ERR_PTR(status);
    register_console(&listener);
    /* Never put: a suspend would come at a time that the clock chooses. */
    pm_runtime_get_noresume(parent);
    return &driver;
}

void *cody_shim_devm_drm_dev_alloc(struct device *parent, const struct drm_driver *original,
                                   size_t size, size_t offset)
{
    const struct drm_driver *driver = cody_device_interpose(original, parent);

    return IS_ERR(driver) ? ERR_CAST(driver) : __devm_drm_dev_alloc(parent, driver, size, offset);
}
