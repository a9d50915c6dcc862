/* cody fleet init, certify, rotate and root. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/paths.h"
#include "cloud/fleet/command.h"
#include "cloud/fleet/home.h"
#include "cloud/fleet/registry.h"

bool cody_command_keys(const struct cody_command_line *line, struct cody_keys *keys,
                       struct cody_error *error)
{
    return line->config.keys ? cody_keys_load(line->config.keys, keys, error)
                             : cody_home_prepare(&line->hosts, keys, error);
}

static void describe(const struct cody_keys *keys, const char *path)
{
    time_t expiry = cody_x509_expiry(keys->tls.certificate);
    struct tm parts;
    char date[16];

    strftime(date, sizeof(date), "%F", gmtime_r(&expiry, &parts));
    printf("%s, valid until %s, is in %s\n", keys->name, date, path);
}

bool cody_fleet_init(struct cody_command_line *line, struct cody_error *error)
{
    struct cody_keys keys;

    if (!cody_home_prepare(&line->hosts, &keys, error))
        return false;
    char *root = cody_home_path(CODY_ROOT_FILE, error),
         *node = cody_home_path(CODY_NODE_FILE, error);
    bool done = root && node && cody_registry_claim(line->sql, keys.root, error) &&
                (cody_hosts_named(&line->hosts, keys.tls.certificate) ||
                 cody_fail(error, "a new name takes the root: run `cody fleet rotate --root FILE "
                                  "--name HOST`"));

    if (done)
        describe(&keys, node);
    if (done && !access(root, F_OK))
        printf("the root is in %s, and can be moved offline\n", root);
    cody_keys_free(&keys);
    free(root);
    free(node);
    return done;
}

/* `same_root`, if given, is the root that the devices already pin. */
static bool certify(const struct cody_command_line *line, const X509 *same_root, const char *path,
                    struct cody_error *error)
{
    char *own = line->root ? NULL : cody_home_path(CODY_ROOT_FILE, error);
    struct cody_keys keys = {0};
    struct cody_root root;
    bool done = line->root || own;

    if (own && access(own, F_OK))
        done = cody_fail(error, "%s is not there: pass --root FILE, or run `cody fleet init`", own);
    done = done && cody_root_load(own ? own : line->root, &root, error);
    free(own);
    if (!done)
        return false;
    cody_root_certify(&root, &line->hosts, line->days ? line->days : CODY_NODE_DAYS, &keys);
    done = (!same_root || !X509_cmp(same_root, keys.root) ||
            cody_fail(error, "that root is not the one that certified this node")) &&
           cody_keys_save(path, &keys, error);
    if (done)
        describe(&keys, path);
    cody_keys_free(&keys);
    cody_root_free(&root);
    return done;
}

bool cody_fleet_certify(struct cody_command_line *line, struct cody_error *error)
{
    struct cody_error ignored;
    struct cody_keys old;

    if (!access(line->output, F_OK)) {
        if (!cody_keys_load(line->output, &old, &ignored))
            return cody_fail(error,
                             "%s exists and does not hold a node's keys: choose another name",
                             line->output);
        cody_keys_free(&old);
    }
    return certify(line, NULL, line->output, error);
}

bool cody_fleet_rotate(struct cody_command_line *line, struct cody_error *error)
{
    char *own = cody_home_path(CODY_NODE_FILE, error);
    const char *path = line->config.keys ? line->config.keys : own;
    struct cody_keys old = {0};
    bool done = path && cody_keys_load(path, &old, error) &&
                cody_hosts_keep(&line->hosts, old.tls.certificate, error) &&
                certify(line, old.root, path, error);

    cody_keys_free(&old);
    free(own);
    return done;
}

bool cody_fleet_root(struct cody_command_line *line, struct cody_error *error)
{
    char digits[2 * CODY_KEY_SIZE + 1];
    uint8_t key[CODY_KEY_SIZE];
    struct cody_buffer pem = {0};
    struct cody_keys keys;

    if (!cody_command_keys(line, &keys, error))
        return false;
    cody_x509_signing_root(keys.root, key);
    cody_x509_write(&pem, keys.root);
    printf("# Recordings are signed under the Ed25519 key %s\n%s",
           cody_hex(key, sizeof(key), digits), (char *)pem.data);
    cody_buffer_free(&pem);
    cody_keys_free(&keys);
    return true;
}
