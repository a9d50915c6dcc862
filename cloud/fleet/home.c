#include "cloud/fleet/home.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"

static bool exists(const char *path)
{
    return !access(path, F_OK);
}

/* Replaces `keys`, which may be empty. Those of another root are left alone. */
static bool renew_node(const char *root_path, const char *node_path,
                       const struct cody_hosts *wanted, struct cody_keys *keys,
                       struct cody_error *error)
{
    struct cody_hosts hosts = *wanted;
    struct cody_root root;
    bool done = true;

    if (!cody_root_load(root_path, &root, error))
        return false;
    if (!keys->root || !X509_cmp(keys->root, root.authority.certificate)) {
        done = !keys->root || cody_hosts_keep(&hosts, keys->tls.certificate, error);
        cody_keys_free(keys);
        cody_root_certify(&root, &hosts, CODY_NODE_DAYS, keys);
        done = done && cody_keys_save(node_path, keys, error);
    }
    cody_root_free(&root);
    return done;
}

static bool prepare_node(const char *root_path, const char *node_path,
                         const struct cody_hosts *hosts, struct cody_keys *keys,
                         struct cody_error *error)
{
    if (!exists(node_path))
        return (exists(root_path) || cody_root_create(root_path, error)) &&
               renew_node(root_path, node_path, hosts, keys, error);
    if (!cody_keys_load(node_path, keys, error))
        return false;
    bool fit =
        !cody_x509_due(keys->tls.certificate) && cody_hosts_named(hosts, keys->tls.certificate);

    return fit || !exists(root_path) || renew_node(root_path, node_path, hosts, keys, error);
}

/* The first certificate in a file of the home, or NULL. */
static X509 *certificate_in(const char *name)
{
    struct cody_error ignored;
    struct cody_buffer pem = {0};
    char *path = cody_home_path(name, &ignored);
    X509 *found =
        path && cody_file_read(path, CODY_PEM_LIMIT, &pem, &ignored) ? cody_x509_read(&pem) : NULL;

    cody_buffer_wipe(&pem);
    free(path);
    return found;
}

static bool client_is_fit(const struct cody_keys *keys)
{
    X509 *root = certificate_in("local/root.crt"), *device = certificate_in("local/device.pem");
    bool fit = root && device && !X509_cmp(root, keys->root) && !cody_x509_due(device) &&
               X509_verify(device, keys->issuer.key) > 0;

    X509_free(root);
    X509_free(device);
    return fit;
}

static bool prepare_client(const struct cody_keys *keys, struct cody_error *error)
{
    const struct cody_peer client = {.tenant = CODY_LOCAL_NAME, .device = CODY_LOCAL_NAME};
    struct cody_credentials credentials = {0};

    if (client_is_fit(keys))
        return true;
    EVP_PKEY *key = cody_key_new();

    cody_x509_write(&credentials.root, keys->root);
    cody_key_write(&credentials.device, key);
    cody_keys_certify_device(keys, &client, key, CODY_MAX_NODE_DAYS, &credentials.device);
    bool done = cody_credentials_save(NULL, &credentials, error);

    cody_credentials_free(&credentials);
    EVP_PKEY_free(key);
    return done;
}

bool cody_home_prepare(const struct cody_hosts *hosts, struct cody_keys *keys,
                       struct cody_error *error)
{
    char *home = cody_home_path("", error);

    *keys = (struct cody_keys){0};
    if (!home)
        return false;
    char *root_path = cody_format("%s" CODY_ROOT_FILE, home);
    char *node_path = cody_format("%s" CODY_NODE_FILE, home);
    int lock = open(home, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool done = lock >= 0 && !flock(lock, LOCK_EX);

    if (!done)
        cody_error_set(error, "cannot lock %s: %s", home, strerror(errno));
    done = done && prepare_node(root_path, node_path, hosts, keys, error) &&
           prepare_client(keys, error);
    if (!done)
        cody_keys_free(keys);
    if (lock >= 0)
        close(lock);
    free(node_path);
    free(root_path);
    free(home);
    return done;
}
