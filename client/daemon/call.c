#include "client/daemon/call.h"

#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "proto/core/language.h"

#define CANCEL_CHECK_MS 20
#define CANCEL_TIMEOUT_S 5
#define WINDOW_SIZE (4u << 20)

/* Weights go to the daemon, so it must be root's, ours, or the only one who could listen there. */
static bool is_trusted(int socket, const char *path)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    struct stat folder;
    char copy[sizeof((struct sockaddr_un){0}.sun_path)];

    snprintf(copy, sizeof(copy), "%s", path);
    bool guarded = !stat(dirname(copy), &folder) && !(folder.st_mode & (S_IWGRP | S_IWOTH));

    return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
           (!peer.uid || peer.uid == geteuid() || (guarded && peer.uid == folder.st_uid));
}

bool cody_daemon_connect(struct cody_daemon *daemon, const char *path, struct cody_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    *daemon = (struct cody_daemon){.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (strlen(path) >= sizeof(address.sun_path))
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                            "the socket's path is longer than %zu bytes: %s",
                            sizeof(address.sun_path) - 1, path);
    memcpy(address.sun_path, path, strlen(path));
    if (daemon->socket < 0 || connect(daemon->socket, (struct sockaddr *)&address, sizeof(address)))
        return cody_fail_as(error, CODY_CAUSE_RUNTIME,
                            "cannot reach gpushimd at %s: %s; is it running?", path,
                            strerror(errno));
    if (!is_trusted(daemon->socket, path))
        return cody_fail_as(error, CODY_CAUSE_REFUSED,
                            "another user listens at %s; keep the socket in a folder that "
                            "only gpushimd can write to",
                            path);
    return true;
}

static void close_window(struct cody_daemon_window *window)
{
    if (window->capacity)
        close(window->memory);
    *window = (struct cody_daemon_window){0};
}

void cody_daemon_close(struct cody_daemon *daemon)
{
    close_window(&daemon->window);
    if (daemon->socket >= 0)
        close(daemon->socket);
    free(daemon->bindings);
    cody_buffer_free(&daemon->names);
    *daemon = (struct cody_daemon){.socket = -1};
}

/* A send that fails shows in the reply: the daemon's reason for hanging up, or none. */
static void send_all(int socket, const uint8_t *data, size_t size)
{
    for (ssize_t put; size; data += put, size -= (size_t)put)
        while ((put = send(socket, data, size, MSG_NOSIGNAL)) < 0)
            if (errno != EINTR)
                return;
}

/* The descriptor, unless it is -1, goes with the first byte. */
static void send_request(int socket, const struct cody_buffer *request, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){request->data, request->size},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    ssize_t put = 0;

    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &descriptor, sizeof(int));
    while (descriptor >= 0 && (put = sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 && errno == EINTR)
        continue;
    put = put < 0 ? 0 : put; /* then the daemon says that the descriptor is missing */
    send_all(socket, request->data + put, request->size - (size_t)put);
}

static bool receive_all(int socket, uint8_t *data, size_t size)
{
    for (ssize_t got; size; data += got, size -= (size_t)got)
        while ((got = recv(socket, data, size, 0)) <= 0)
            if (!got || errno != EINTR)
                return false;
    return true;
}

static bool malformed(struct cody_error *error)
{
    return cody_fail_as(error, CODY_CAUSE_RUNTIME,
                        "gpushimd's reply makes no sense; are it and cody of one version?");
}

static void skip_unread(struct cody_daemon *daemon)
{
    uint8_t piece[4096];

    for (size_t size; daemon->unread; daemon->unread -= size) {
        size = daemon->unread < sizeof(piece) ? daemon->unread : sizeof(piece);
        receive_all(daemon->socket, piece, size);
        explicit_bzero(piece, size);
    }
}

/* A daemon that does not answer a cancellation either is given up. */
static bool await_reply(const struct cody_daemon *daemon, struct cody_error *error)
{
    static const uint8_t empty_frame[CODY_FRAME_PREFIX_SIZE];
    struct pollfd watch = {daemon->socket, POLLIN, 0};
    double deadline = 0;

    while (daemon->cancelled && poll(&watch, 1, CANCEL_CHECK_MS) < 1) {
        if (!deadline && daemon->cancelled(daemon->user)) {
            send_all(daemon->socket, empty_frame, sizeof(empty_frame));
            deadline = cody_seconds() + CANCEL_TIMEOUT_S;
        } else if (deadline && cody_seconds() > deadline) {
            shutdown(daemon->socket, SHUT_RDWR);
            return cody_fail_as(error, CODY_CAUSE_RUNTIME, "gpushimd does not answer");
        }
    }
    return true;
}

static bool call_with(struct cody_daemon *daemon, struct cody_buffer *request, int descriptor,
                      struct cody_buffer *reply, struct cody_reader *fields,
                      struct cody_error *error)
{
    uint8_t prefix[CODY_FRAME_PREFIX_SIZE];
    struct cody_reader length = cody_reader_of(prefix, sizeof(prefix));
    bool fits = cody_message_end(request), must_finish = daemon->must_finish;

    daemon->must_finish = false;
    skip_unread(daemon);
    if (fits)
        send_request(daemon->socket, request, descriptor);
    cody_buffer_wipe(request);
    if (!fits)
        return cody_fail_as(error, CODY_CAUSE_REFUSED,
                            "gpushimd takes at most %u bytes at a time; replay without it",
                            CODY_DAEMON_MAX_MESSAGE);
    if (!must_finish && !await_reply(daemon, error))
        return false;
    if (!receive_all(daemon->socket, prefix, sizeof(prefix)))
        return cody_fail_as(error, CODY_CAUSE_RUNTIME, "gpushimd has hung up");
    size_t size = (size_t)cody_read_fixed(&length, sizeof(prefix));

    if (size > CODY_DAEMON_MAX_MESSAGE)
        return malformed(error);
    daemon->unread = size;
    uint8_t *room = cody_buffer_extend(reply, size);

    daemon->unread = 0;
    if (!receive_all(daemon->socket, room, size))
        return cody_fail_as(error, CODY_CAUSE_RUNTIME, "gpushimd has hung up");
    *fields = cody_reader_of(reply->data, size);
    uint64_t version = cody_read_varint(fields, ~0u), kind = cody_read_varint(fields, ~0u);

    if (kind == CODY_DAEMON_DONE && version == CODY_DAEMON_VERSION)
        return true;
    const char *text = kind == CODY_DAEMON_FAILED ? cody_read_text(fields, size) : NULL;

    return text ? cody_fail_as(error, cody_read_varint(fields, CODY_CAUSE_LAST), "%s", text)
                : malformed(error);
}

bool cody_daemon_call(struct cody_daemon *daemon, struct cody_buffer *request,
                      struct cody_buffer *reply, struct cody_reader *fields,
                      struct cody_error *error)
{
    return call_with(daemon, request, -1, reply, fields, error);
}

/* Frees the reply, and gives the call's result. */
static bool finish(bool answered, struct cody_buffer *reply, const struct cody_reader *fields,
                   struct cody_error *error)
{
    cody_buffer_wipe(reply);
    return answered && ((!fields->failed && !fields->left) || malformed(error));
}

bool cody_daemon_record(struct cody_daemon *daemon, const struct cody_buffer *plan, bool fresh,
                        struct cody_buffer *file, bool *recorded, struct cody_error *error)
{
    struct cody_buffer request = {0}, reply = {0};
    struct cody_reader fields = {0};

    cody_message_begin(&request, CODY_DAEMON_RECORD);
    cody_message_number(&request, fresh);
    cody_message_bytes(&request, plan->data, plan->size);
    bool answered = cody_daemon_call(daemon, &request, &reply, &fields, error);

    if (answered) {
        *recorded = cody_read_varint(&fields, 1);
        struct cody_buffer bytes = cody_message_read_bytes(&fields);

        cody_buffer_add(file, bytes.data, bytes.size);
    }
    return finish(answered, &reply, &fields, error);
}

static bool load(struct cody_daemon *daemon, struct cody_buffer *request, struct cody_error *error)
{
    struct cody_reader fields;

    daemon->count = 0;
    cody_buffer_free(&daemon->names);
    if (!cody_daemon_call(daemon, request, &daemon->names, &fields, error))
        return false;
    size_t bindings = (size_t)cody_read_varint(&fields, fields.left);

    daemon->bindings = cody_resize(daemon->bindings, bindings + 1, sizeof(*daemon->bindings));
    while (daemon->count < bindings &&
           cody_binding_decode(&fields, &daemon->bindings[daemon->count]))
        daemon->count++;
    return !fields.failed || malformed(error);
}

bool cody_daemon_load(struct cody_daemon *daemon, const struct cody_buffer *files,
                      char *const *paths, size_t count, struct cody_error *error)
{
    struct cody_buffer request = {0};

    cody_message_begin(&request, CODY_DAEMON_LOAD);
    cody_message_number(&request, count);
    for (size_t i = 0; i < count; i++) {
        cody_message_text(&request, paths[i]);
        cody_message_bytes(&request, files[i].data, files[i].size);
    }
    return load(daemon, &request, error);
}

bool cody_daemon_load_language(struct cody_daemon *daemon, const struct cody_buffer files[2],
                               const char *path, struct cody_error *error)
{
    struct cody_buffer request = {0};

    cody_message_begin(&request, CODY_DAEMON_LOAD_LANGUAGE);
    cody_message_text(&request, path);
    cody_message_bytes(&request, files[0].data, files[0].size);
    cody_message_bytes(&request, files[1].data, files[1].size);
    return load(daemon, &request, error);
}

bool cody_daemon_step(struct cody_daemon *daemon, const struct cody_step *step, uint32_t *id,
                      struct cody_error *error)
{
    struct cody_buffer request = {0}, reply = {0};
    struct cody_reader fields = {0};

    cody_message_begin(&request, CODY_DAEMON_STEP);
    cody_message_add(&request, step, sizeof(*step));
    bool answered = cody_daemon_call(daemon, &request, &reply, &fields, error);

    *id = (uint32_t)cody_read_varint(&fields, UINT32_MAX);
    return finish(answered, &reply, &fields, error);
}

static bool call_plainly(struct cody_daemon *daemon, struct cody_buffer *request, int descriptor,
                         struct cody_error *error)
{
    struct cody_buffer reply = {0};
    struct cody_reader fields = {0};

    return finish(call_with(daemon, request, descriptor, &reply, &fields, error), &reply, &fields,
                  error);
}

static bool cannot_share(struct cody_error *error)
{
    return cody_fail_as(error, CODY_CAUSE_MEMORY, "cannot share memory with gpushimd: %s",
                        strerror(errno));
}

bool cody_daemon_begin_weights(struct cody_daemon *daemon, uint64_t size, struct cody_error *error)
{
    struct rlimit limit = {0};

    close_window(&daemon->window);
    /* The limit on a file's size holds for shared memory too, and a write past it is a signal. */
    getrlimit(RLIMIT_FSIZE, &limit);
    errno = EFBIG;
    int memory = limit.rlim_cur ? memfd_create("cody-weights", MFD_CLOEXEC) : -1;

    if (memory < 0)
        return cannot_share(error);
    daemon->window = (struct cody_daemon_window){
        .memory = memory,
        .capacity = limit.rlim_cur < WINDOW_SIZE ? limit.rlim_cur : WINDOW_SIZE,
        .size = size};
    return true;
}

static bool send_window(struct cody_daemon *daemon, struct cody_error *error)
{
    struct cody_daemon_window *window = &daemon->window;
    struct cody_buffer request = {0};

    cody_message_begin(&request, CODY_DAEMON_WEIGHTS_PIECE);
    cody_message_number(&request, window->size);
    cody_message_number(&request, window->position);
    cody_message_number(&request, window->used);
    cody_message_number(&request, 0);
    window->position += window->used;
    window->used = 0;
    bool sent = call_plainly(daemon, &request, window->memory, error);

    if (!sent || window->position == window->size)
        close_window(window);
    return sent;
}

bool cody_daemon_write_weights(struct cody_daemon *daemon, const void *data, size_t size,
                               struct cody_error *error)
{
    struct cody_daemon_window *window = &daemon->window;

    if (size > window->size - window->position - window->used)
        return cody_fail(error, "the weights go on past their size");
    for (size_t done = 0; done < size;) {
        size_t room = window->capacity - window->used;
        ssize_t put = pwrite(window->memory, (const uint8_t *)data + done,
                             size - done < room ? size - done : room, (off_t)window->used);

        if (put < 0)
            return cannot_share(error);
        done += (size_t)put;
        window->used += (size_t)put;
        if ((window->used == window->capacity || window->position + window->used == window->size) &&
            !send_window(daemon, error))
            return false;
    }
    return true;
}

bool cody_daemon_bind_weights(struct cody_daemon *daemon, const struct cody_buffer *file,
                              struct cody_error *error)
{
    if (!file->size)
        return cody_fail_as(error, CODY_CAUSE_FILE, "the weights file is empty");
    return cody_daemon_begin_weights(daemon, file->size, error) &&
           cody_daemon_write_weights(daemon, file->data, file->size, error);
}

bool cody_daemon_run(struct cody_daemon *daemon, void *const *data, struct cody_error *error)
{
    struct cody_buffer request = {0}, reply = {0};
    struct cody_reader fields = {0};

    cody_message_begin(&request, CODY_DAEMON_RUN);
    for (size_t i = 0; i < daemon->count; i++)
        if (daemon->bindings[i].role == CODY_ROLE_INPUT)
            cody_message_add(&request, data[i], cody_binding_size(&daemon->bindings[i]));
    bool answered = cody_daemon_call(daemon, &request, &reply, &fields, error);

    for (size_t i = 0; answered && i < daemon->count; i++) {
        if (daemon->bindings[i].role != CODY_ROLE_OUTPUT)
            continue;
        size_t size = cody_binding_size(&daemon->bindings[i]);
        const uint8_t *tensor = cody_read_bytes(&fields, size);

        if (tensor)
            memcpy(data[i], tensor, size);
    }
    return finish(answered, &reply, &fields, error);
}

bool cody_daemon_attend(struct cody_daemon *daemon, bool (*cancelled)(void *user), void *user,
                        struct cody_error *error)
{
    struct cody_buffer request = {0};

    daemon->cancelled = cancelled;
    daemon->user = user;
    cody_message_begin(&request, CODY_DAEMON_CAUSES);
    return call_plainly(daemon, &request, -1, error) || cody_error_blame(error, CODY_CAUSE_REFUSED);
}

bool cody_daemon_yield(struct cody_daemon *daemon, struct cody_error *error)
{
    struct cody_buffer request = {0};

    cody_message_begin(&request, CODY_DAEMON_YIELD);
    return call_plainly(daemon, &request, -1, error);
}

bool cody_daemon_status(struct cody_daemon *daemon, struct cody_buffer *text,
                        struct cody_error *error)
{
    struct cody_buffer request = {0}, reply = {0};
    struct cody_reader fields = {0};

    cody_message_begin(&request, CODY_DAEMON_STATUS);
    bool answered = cody_daemon_call(daemon, &request, &reply, &fields, error);
    const char *lines = answered ? cody_read_text(&fields, reply.size) : NULL;

    if (lines)
        cody_buffer_printf(text, "%s", lines);
    return finish(answered, &reply, &fields, error);
}
