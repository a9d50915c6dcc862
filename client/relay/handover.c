#include "client/relay/handover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"

#define BUS "/sys/bus/platform"
#define TEXT_SIZE 512u
#define LOCK_TRIES 1000u
#define LOCK_PAUSE_US 10000u

/* Gives an empty text for an attribute that is missing. */
static const char *attribute(const char *device, const char *name, char text[TEXT_SIZE])
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), BUS "/devices/%s/%s", device, name);
    text[cody_file_peek(path, text, TEXT_SIZE - 1)] = '\0';
    return text;
}

/* The alias lists the node's compatible strings. Arm's displays and cameras are called Mali too. */
static bool is_mali(const char *device)
{
    char alias[TEXT_SIZE];

    attribute(device, "modalias", alias);
    return strstr(alias, "arm,mali-bifrost") || strstr(alias, "arm,mali-valhall");
}

static void find_mali(struct cody_handover *handover)
{
    DIR *devices = opendir(BUS "/devices");
    const struct dirent *entry;
    char path[PATH_MAX];

    if (!devices)
        return;
    while (handover->device < 0 && (entry = readdir(devices))) {
        if (!is_mali(entry->d_name))
            continue;
        snprintf(path, sizeof(path), BUS "/devices/%s", entry->d_name);
        handover->device = open(path, O_RDONLY | O_CLOEXEC);
        snprintf(handover->name, sizeof(handover->name), "%s", entry->d_name);
    }
    closedir(devices);
}

/* Writes the device's name to a file of the bus. Returns 0 or an errno value. */
static int tell(const struct cody_handover *handover, const char *path)
{
    int file = openat(handover->device, path, O_WRONLY | O_CLOEXEC);
    int cause = file < 0 || write(file, handover->name, strlen(handover->name)) < 0 ? errno : 0;

    if (file >= 0)
        close(file);
    return cause;
}

bool cody_handover_begin(struct cody_handover *handover, struct cody_error *error)
{
    char users[TEXT_SIZE];

    find_mali(handover);
    if (handover->device < 0)
        return true;
    /* The last session's process may still be giving the GPU back. */
    for (unsigned tries = 1; flock(handover->device, LOCK_EX | LOCK_NB); tries++) {
        if (tries == LOCK_TRIES) {
            close(handover->device);
            handover->device = -1;
            return cody_fail(error, "an earlier session still has the GPU: close it");
        }
        usleep(LOCK_PAUSE_US);
    }
    if (faccessat(handover->device, "driver", F_OK, 0))
        return true;
    /* Each open file holds the driver's module, and would not survive the unbinding. */
    if (strcmp(attribute(handover->name, "driver/module/refcnt", users), "0\n") != 0)
        return cody_fail(error, "Linux's driver may be using the GPU: close the programs that "
                                "draw or compute on it, or unbind the driver");
    int cause = tell(handover, "driver/unbind");

    return !cause || cody_fail(error,
                               "cannot take the GPU from Linux's driver: %s; run as root, or "
                               "unload the driver",
                               strerror(cause));
}

void cody_handover_end(struct cody_handover *handover)
{
    if (handover->device < 0)
        return;
    tell(handover, BUS "/drivers_probe");
    flock(handover->device, LOCK_UN);
    close(handover->device);
}
