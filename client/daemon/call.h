/* A program's connection to gpushimd. Every call blocks until the daemon has answered. */
#ifndef CODY_CLIENT_DAEMON_CALL_H
#define CODY_CLIENT_DAEMON_CALL_H

#include "base/error.h"
#include "client/daemon/message.h"

struct cody_step; /* proto/core/language.h */

struct cody_daemon {
    int socket;
    bool (*cancelled)(void *user);
    void *user;
    bool must_finish; /* spares the next request from being cancelled */
    size_t unread;    /* of a reply that there was no memory for */
    /* Of the loaded model. */
    struct cody_binding *bindings;
    size_t count;
    struct cody_buffer names;
    /* While a weights file is under way: shared memory that collects its next piece. */
    struct cody_daemon_window {
        int memory;
        size_t capacity; /* 0 if there is no memory */
        size_t used;
        uint64_t position, size;
    } window;
};

/* Refuses a socket that another user could have put there. Close the daemon in either case. */
bool cody_daemon_connect(struct cody_daemon *daemon, const char *path, struct cody_error *error);
/*
 * From now on a failure has its cause, and `cancelled` is asked while a reply is awaited: true
 * cancels the request.
 */
bool cody_daemon_attend(struct cody_daemon *daemon, bool (*cancelled)(void *user), void *user,
                        struct cody_error *error);
/* Hangs up; the daemon then scrubs what it holds of this caller's. */
void cody_daemon_close(struct cody_daemon *daemon);

/* Ends and frees a request, and on success points `fields` into `reply`, for the caller to free. */
bool cody_daemon_call(struct cody_daemon *daemon, struct cody_buffer *request,
                      struct cody_buffer *reply, struct cody_reader *fields,
                      struct cody_error *error);

/* Adds the plan's recording to `file`: the one that the daemon keeps, or else a new one. */
bool cody_daemon_record(struct cody_daemon *daemon, const struct cody_buffer *plan, bool fresh,
                        struct cody_buffer *file, bool *recorded, struct cody_error *error);
/* These three load, bind and run a model, as client/host/model.h describes it. */
bool cody_daemon_load(struct cody_daemon *daemon, const struct cody_buffer *files,
                      char *const *paths, size_t count, struct cody_error *error);
bool cody_daemon_bind_weights(struct cody_daemon *daemon, const struct cody_buffer *file,
                              struct cody_error *error);
bool cody_daemon_run(struct cody_daemon *daemon, void *const *data, struct cody_error *error);
/* In place of loading and running, for a language model. */
bool cody_daemon_load_language(struct cody_daemon *daemon, const struct cody_buffer files[2],
                               const char *path, struct cody_error *error);
bool cody_daemon_step(struct cody_daemon *daemon, const struct cody_step *step, uint32_t *id,
                      struct cody_error *error);
/* In place of cody_daemon_bind_weights, for a file that comes in pieces: as a cody_sink's two. */
bool cody_daemon_begin_weights(struct cody_daemon *daemon, uint64_t size, struct cody_error *error);
bool cody_daemon_write_weights(struct cody_daemon *daemon, const void *data, size_t size,
                               struct cody_error *error);

/* Returns once the GPU is free. It stays so until the connection is closed. */
bool cody_daemon_yield(struct cody_daemon *daemon, struct cody_error *error);
bool cody_daemon_status(struct cody_daemon *daemon, struct cody_buffer *text,
                        struct cody_error *error);

#endif
