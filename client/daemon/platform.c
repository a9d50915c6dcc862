#include "client/daemon/platform.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "client/host/host.h"
#include "proto/net/evidence.h"
#include "proto/net/x509.h"

#define MAX_VALUE (1u << 17)
#define MAX_PROGRAM (256u << 20)

static char *path_of(const char *name, struct cody_error *error)
{
    char *folder = cody_home_path("trusted", error);
    char *path =
        folder && cody_folder_make(folder, 0700, error) ? cody_format("%s/%s", folder, name) : NULL;

    free(folder);
    return path;
}

static bool load(void *context, const char *name, struct cody_buffer *value,
                 struct cody_error *error)
{
    char *path = path_of(name, error);
    bool ok = path && ((access(path, F_OK) && errno == ENOENT) ||
                       (cody_file_read(path, MAX_VALUE, value, error) &&
                        (value->size || cody_fail(error, "%s is empty", path))));

    (void)context;
    free(path);
    return ok;
}

/* Until the folder is on the disk too, a power cut could bring the old value back. */
static bool sync_folder(char *path, struct cody_error *error)
{
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (folder >= 0 && !fsync(folder)) ||
              cody_fail(error, "cannot write %s: %s", path, strerror(errno));

    if (folder >= 0)
        close(folder);
    return ok;
}

static bool store(void *context, const char *name, const void *value, size_t size,
                  struct cody_error *error)
{
    char *path = path_of(name, error);
    bool ok = path && cody_file_write(path, value, size, 0600, error) && sync_folder(path, error);

    (void)context;
    free(path);
    return ok;
}

static bool erase(void *context, const char *name, struct cody_error *error)
{
    char *path = path_of(name, error);
    bool ok = path &&
              (!unlink(path) || errno == ENOENT ||
               cody_fail(error, "cannot remove %s: %s", path, strerror(errno))) &&
              sync_folder(path, error);

    (void)context;
    free(path);
    return ok;
}

static bool list(void *context, struct cody_buffer *names, struct cody_error *error)
{
    char *path = path_of("", error);
    DIR *folder = path ? opendir(path) : NULL;
    bool ok = folder || (path && cody_fail(error, "cannot read %s: %s", path, strerror(errno)));

    (void)context;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        cody_buffer_add(names, entry->d_name, strlen(entry->d_name) + 1);
    if (folder)
        closedir(folder);
    free(path);
    return ok;
}

/* What a power cut has left of a write may hold a key that is to be forgotten. */
static bool erase_unfinished(struct cody_error *error)
{
    struct cody_buffer names = {0};
    bool ok = list(NULL, &names, error);

    for (size_t at = 0; ok && at < names.size;) {
        const char *name = (const char *)names.data + at;

        if (!strncmp(name, CODY_UNFINISHED_FILE, strlen(CODY_UNFINISHED_FILE)))
            ok = erase(NULL, name, error);
        at += strlen(name) + 1;
    }
    cody_buffer_free(&names);
    return ok;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return 1000 * (uint64_t)now.tv_sec + (uint64_t)now.tv_nsec / 1000000;
}

/* This one runs while the machine is suspended too, and so does a lease. */
static uint64_t now_ms(void *context)
{
    (void)context;
    return read_clock(CLOCK_BOOTTIME);
}

static uint64_t date_ms(void *context)
{
    (void)context;
    return read_clock(CLOCK_REALTIME);
}

static struct cody_channel *connect_to(const struct cody_enrolment *enrolment, const char *host,
                                       const struct cody_gpu_identity *gpu,
                                       struct cody_error *error)
{
    EVP_PKEY *key = cody_need(cody_p256_import(enrolment->key.key, &enrolment->key.secret));
    struct cody_credentials credentials = {.root = enrolment->root};

    cody_buffer_add(&credentials.device, enrolment->certificates.data,
                    enrolment->certificates.size);
    cody_key_write(&credentials.device, key);
    struct cody_channel *channel = cody_channel_connect(&credentials, host, gpu, error);

    cody_buffer_wipe(&credentials.device);
    EVP_PKEY_free(key);
    return channel;
}

static bool read_root(const struct cody_buffer *pem, struct cody_cloud_root *root)
{
    X509 *certificate = cody_x509_read(pem);
    bool found = certificate && cody_x509_signing_root(certificate, root->signing_key);
    struct cody_buffer alone = {0};

    if (found) {
        cody_x509_digest(certificate, root->digest.bytes);
        cody_x509_write(&alone, certificate);
        found = alone.size == pem->size && !memcmp(alone.data, pem->data, pem->size);
    }
    cody_buffer_free(&alone);
    X509_free(certificate);
    return found;
}

bool cody_linux_platform(struct cody_platform *platform, struct cody_error *error)
{
    struct cody_buffer program = {0};

    if (!erase_unfinished(error) || !cody_file_read("/proc/self/exe", MAX_PROGRAM, &program, error))
        return false;
    *platform = (struct cody_platform){
        .kind = CODY_PLATFORM_LINUX,
        .measurement = cody_digest_of(program.data, program.size),
        .host = &cody_process_host,
        .load = load,
        .store = store,
        .erase = erase,
        .list = list,
        .now_ms = now_ms,
        .date_ms = date_ms,
        .connect = connect_to,
        .read_root = read_root,
    };
    cody_buffer_free(&program);
    return true;
}
