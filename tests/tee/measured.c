/* Gives a gpushimd the measurement that kept files were made for, which no later build can have. */
#include <string.h>

#include "client/daemon/platform.h"

bool __real_cody_linux_platform(struct cody_platform *platform, struct cody_error *error);
bool __wrap_cody_linux_platform(struct cody_platform *platform, struct cody_error *error);

bool __wrap_cody_linux_platform(struct cody_platform *platform, struct cody_error *error)
{
    bool started = __real_cody_linux_platform(platform, error);

    memset(&platform->measurement, 0xc0, sizeof(platform->measurement));
    return started;
}
