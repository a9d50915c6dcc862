#include "client/daemon/server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/daemon/descriptor.h"
#include "client/daemon/trusted.h"

#define LOAN_SILENCE_MS 10000u
#define MAX_CONNECTIONS_PER_USER 64u
#define MAX_BUFFERED (2ull * CODY_DAEMON_MAX_MESSAGE)
#define BACKLOG 128

static void schedule(struct cody_server *server);
static void start_reading(struct cody_caller *caller);

void cody_caller_log(const struct cody_caller *caller, const char *event, const char *reason)
{
    struct cody_error line; /* which keeps a caller's control characters out of the log */

    cody_error_set(&line, "user %u: %s: %s", (unsigned)caller->uid, event, reason);
    fprintf(stderr, "gpushimd: %s\n", line.text);
}

static void drop_request(struct cody_caller *caller)
{
    caller->server->buffered -= caller->request.capacity;
    /* To zero more than has arrived would let a caller's mere word cost a gigabyte of pages. */
    caller->request.capacity = caller->request.size;
    cody_buffer_wipe(&caller->request);
    cody_descriptor_drop(&caller->descriptor);
}

static void on_closed(uv_handle_t *handle)
{
    struct cody_caller *caller = handle->data;

    drop_request(caller);
    cody_buffer_wipe(&caller->reply);
    free(caller);
}

static void enqueue(struct cody_caller *caller, bool first)
{
    if (first)
        TAILQ_INSERT_HEAD(&caller->server->queue, caller, in_queue);
    else
        TAILQ_INSERT_TAIL(&caller->server->queue, caller, in_queue);
    caller->queued = true;
}

/* The caller is freed once the worker has scrubbed its model, which goes before all else. */
static void lose(struct cody_caller *caller)
{
    struct cody_server *server = caller->server;

    if (atomic_exchange(&caller->gone, true))
        return;
    uv_read_stop((uv_stream_t *)&caller->pipe);
    server->yields -= caller->yields;
    caller->yields = caller->awaits_yield = false;
    if (caller->queued)
        TAILQ_REMOVE(&server->queue, caller, in_queue);
    if (caller != server->working)
        enqueue(caller, true);
    schedule(server);
}

static void on_written(uv_write_t *write, int status)
{
    struct cody_caller *caller = write->data;

    cody_buffer_wipe(&caller->reply);
    caller->answering = false;
    if (status < 0 || caller->hang_up)
        lose(caller);
    else if (!caller->gone)
        start_reading(caller);
}

/* The limit on a reply's size is the worker's to keep. */
static void send_reply(struct cody_caller *caller)
{
    cody_message_end(&caller->reply);
    uv_buf_t bytes = uv_buf_init((char *)caller->reply.data, (unsigned)caller->reply.size);

    /* The caller may have the reply, and send its next request, before on_written is called. */
    uv_read_stop((uv_stream_t *)&caller->pipe);
    drop_request(caller);
    caller->answering = true;
    caller->write.data = caller;
    if (uv_write(&caller->write, (uv_stream_t *)&caller->pipe, &bytes, 1, on_written))
        lose(caller);
}

static void send_cancelled(struct cody_caller *caller)
{
    caller->interrupted = false;
    cody_caller_fail(caller, CODY_CAUSE_CANCELLED, "the request to gpushimd was cancelled");
    send_reply(caller);
}

/* Tells the caller why, and hangs up. */
static void turn_away(struct cody_caller *caller, const char *reason)
{
    cody_caller_log(caller, "turned away", reason);
    caller->hang_up = true;
    cody_caller_fail(caller, CODY_CAUSE_REFUSED, reason);
    send_reply(caller);
}

static void on_work(uv_work_t *work)
{
    cody_server_work(((struct cody_server *)work->data)->working);
}

/* A caller that holds the GPU and stops calling would keep it from all others. */
static void on_loan_silent(uv_timer_t *timer)
{
    struct cody_server *server = timer->data;

    if (server->working || !server->borrower)
        return;
    cody_caller_log(server->borrower, "cut off", "it held the GPU and stopped calling");
    lose(server->borrower);
}

static void after_work(uv_work_t *work, int status)
{
    struct cody_server *server = work->data;
    struct cody_caller *caller = server->working;

    (void)status;
    server->working = NULL;
    if (caller == server->borrower)
        uv_timer_start(&server->loan, on_loan_silent, LOAN_SILENCE_MS, LOAN_SILENCE_MS);
    if (caller->scrubbed) {
        TAILQ_REMOVE(&server->all, caller, in_all);
        uv_close((uv_handle_t *)&caller->pipe, on_closed);
    } else if (!caller->gone && caller->interrupted && caller->cancelled) {
        send_cancelled(caller);
    } else if (caller->gone || caller->interrupted) {
        enqueue(caller, true);
    } else {
        send_reply(caller);
    }
    schedule(server);
}

static void grant_yields(struct cody_server *server)
{
    struct cody_caller *caller;

    TAILQ_FOREACH (caller, &server->all, in_all) {
        if (!caller->awaits_yield)
            continue;
        caller->awaits_yield = false;
        cody_message_begin(&caller->reply, CODY_DAEMON_DONE);
        send_reply(caller);
    }
}

/* First come, first served. While the GPU is yielded, only scrubbing goes on, which needs none. */
static void schedule(struct cody_server *server)
{
    struct cody_caller *next;

    if (!server->working && server->yields)
        cody_server_let_go(server);
    if (!server->working && !server->borrower)
        grant_yields(server);
    if (server->working)
        return;
    TAILQ_FOREACH (next, &server->queue, in_queue)
        if (next->gone || (server->borrower ? next == server->borrower : !server->yields))
            break;
    if (!next)
        return;
    TAILQ_REMOVE(&server->queue, next, in_queue);
    next->queued = false;
    server->working = next;
    server->work.data = server;
    uv_queue_work(server->listener.loop, &server->work, on_work, after_work);
}

static const char *state_of(const struct cody_server *server)
{
    const struct cody_caller *user = server->working ? server->working : server->borrower;

    if (server->yields)
        return "yielded";
    return user && !user->gone ? "working" : "idle";
}

static void report_status(struct cody_caller *asker)
{
    struct cody_server *server = asker->server;
    const struct cody_caller *caller;
    unsigned callers = 0, queued = 0;

    TAILQ_FOREACH (caller, &server->all, in_all) {
        callers += caller != asker;
        queued += caller->queued && !caller->gone;
    }
    cody_message_begin(&asker->reply, CODY_DAEMON_DONE);
    cody_buffer_printf(&asker->reply,
                       "gpu %s\nstate %s\ncallers %u\nqueued %u\ngpu_bytes %" PRIu64
                       "\nrecordings %" PRIu64 "\nreplays %" PRIu64 "\npreemptions %" PRIu64 "\n",
                       cody_gpu_name(server->options.gpu), state_of(server), callers, queued,
                       server->gpu_bytes, server->recordings, server->replays, server->preemptions);
    cody_message_text(&asker->reply, "");
    send_reply(asker);
}

static void take_request(struct cody_caller *caller)
{
    caller->answering = true;
    caller->cancelled = false;
    caller->fields = cody_reader_of(caller->request.data, caller->request.size);
    uint64_t version = cody_read_varint(&caller->fields, ~0u);

    caller->kind = cody_read_varint(&caller->fields, ~0u);
    if (version != CODY_DAEMON_VERSION) {
        turn_away(caller, "gpushimd speaks another version of its protocol; update it or cody");
    } else if (caller->kind == CODY_DAEMON_STATUS) {
        report_status(caller);
    } else if (caller->kind == CODY_DAEMON_CAUSES) {
        caller->wants_causes = true;
        cody_message_begin(&caller->reply, CODY_DAEMON_DONE);
        send_reply(caller);
    } else if (caller->kind != CODY_DAEMON_YIELD) {
        enqueue(caller, false);
    } else if (!caller->may_yield) {
        turn_away(caller, "this user may not ask for the GPU; see gpushimd's --allow-yield");
    } else {
        caller->server->yields += !caller->yields;
        caller->yields = caller->awaits_yield = true;
    }
    schedule(caller->server);
}

static void cancel(struct cody_caller *caller)
{
    caller->cancelled = true;
    if (!caller->queued)
        return;
    TAILQ_REMOVE(&caller->server->queue, caller, in_queue);
    caller->queued = false;
    send_cancelled(caller);
}

/* The request is read straight into its place, so that no stray copy of a secret is made. */
static void begin_request(struct cody_caller *caller)
{
    struct cody_reader prefix = cody_reader_of(caller->prefix, sizeof(caller->prefix));
    size_t size = (size_t)cody_read_fixed(&prefix, sizeof(caller->prefix));

    caller->received = 0;
    if (!size) {
        cancel(caller);
    } else if (caller->answering) {
        lose(caller);
    } else if (size > CODY_DAEMON_MAX_MESSAGE) {
        turn_away(caller, "the request is past gpushimd's limit of 1 GiB");
    } else if (caller->server->buffered + size > MAX_BUFFERED) {
        turn_away(caller, "the waiting requests are at gpushimd's limit of 2 GiB; try again");
    } else if (!(caller->request.data = malloc(size))) {
        turn_away(caller, "gpushimd has no room for the request now; try again");
    } else {
        caller->request.capacity = size;
        caller->server->buffered += size;
    }
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *to)
{
    struct cody_caller *caller = handle->data;
    struct cody_buffer *request = &caller->request;
    uv_os_fd_t socket;

    (void)suggested;
    if (!caller->answering && !request->data && !caller->received && !uv_fileno(handle, &socket) &&
        !cody_descriptor_peek(socket, &caller->descriptor))
        *to = uv_buf_init(NULL, 0); /* a byte that came just now would lose its descriptor */
    else if (caller->answering || !request->data)
        *to = uv_buf_init((char *)caller->prefix + caller->received,
                          (unsigned)(sizeof(caller->prefix) - caller->received));
    else
        *to = uv_buf_init((char *)request->data + request->size,
                          (unsigned)(request->capacity - request->size));
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *into)
{
    struct cody_caller *caller = stream->data;

    (void)into;
    if (!size || size == UV_ENOBUFS)
        return;
    if (size < 0) {
        lose(caller);
    } else if (caller->answering || !caller->request.data) {
        if ((caller->received += (size_t)size) == sizeof(caller->prefix))
            begin_request(caller);
    } else if ((caller->request.size += (size_t)size) == caller->request.capacity) {
        take_request(caller);
    }
}

static void start_reading(struct cody_caller *caller)
{
    uv_read_start((uv_stream_t *)&caller->pipe, on_alloc, on_read);
}

static unsigned connections_of(const struct cody_server *server, uid_t uid)
{
    const struct cody_caller *caller;
    unsigned count = 0;

    TAILQ_FOREACH (caller, &server->all, in_all)
        count += caller->uid == uid && !caller->gone;
    return count;
}

static void on_connection(uv_stream_t *listener, int status)
{
    struct cody_server *server = listener->data;
    uv_os_fd_t socket;

    if (status < 0)
        return;
    struct cody_caller *caller = cody_alloc(1, sizeof(*caller));

    caller->server = server;
    caller->descriptor = -1;
    uv_pipe_init(listener->loop, &caller->pipe, 0);
    caller->pipe.data = caller;
    if (uv_accept(listener, (uv_stream_t *)&caller->pipe) ||
        uv_fileno((uv_handle_t *)&caller->pipe, &socket)) {
        uv_close((uv_handle_t *)&caller->pipe, on_closed);
        return;
    }
    TAILQ_INSERT_TAIL(&server->all, caller, in_all);
    caller->may_yield = cody_peers_admit(&server->options.yielders, socket, &caller->uid);
    if (!caller->may_yield && !cody_peers_admit(&server->options.callers, socket, &caller->uid))
        turn_away(caller, "this user may not use gpushimd; see its --allow");
    else if (connections_of(server, caller->uid) > MAX_CONNECTIONS_PER_USER)
        turn_away(caller, "this user is past gpushimd's limit of 64 connections");
    else
        start_reading(caller);
}

static void on_signal(uv_signal_t *signal, int number)
{
    struct cody_server *server = signal->data;
    struct cody_caller *caller;

    (void)number;
    if (!uv_is_closing((uv_handle_t *)&server->listener))
        uv_close((uv_handle_t *)&server->listener, NULL); /* which removes the socket */
    TAILQ_FOREACH (caller, &server->all, in_all)
        lose(caller);
}

/* A lock beside the socket tells a running daemon's socket from one that a crash has left. */
static bool claim(const char *path, int *lock, struct cody_error *error)
{
    char *lock_path = cody_format("%s.lock", path);
    struct stat found;

    *lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    int reason = errno;

    free(lock_path);
    if (*lock < 0)
        return cody_fail(error, "cannot listen at %s: %s", path, strerror(reason));
    if (flock(*lock, LOCK_EX | LOCK_NB))
        return cody_fail(error, "another gpushimd already listens at %s", path);
    if (!lstat(path, &found) && (!S_ISSOCK(found.st_mode) || unlink(path)))
        return cody_fail(error, "cannot listen at %s: something else is there", path);
    return true;
}

static bool listen_at(struct cody_server *server, const char *path, struct cody_error *error)
{
    int failure = uv_pipe_bind(&server->listener, path);

    /* Anybody may connect, so that the peer check can say why it refuses. */
    if (failure || (failure = uv_pipe_chmod(&server->listener, UV_READABLE | UV_WRITABLE)) ||
        (failure = uv_listen((uv_stream_t *)&server->listener, BACKLOG, on_connection)))
        return cody_fail(error, "cannot listen at %s: %s", path, uv_strerror(failure));
    return true;
}

bool cody_server_run(const struct cody_server_options *options, struct cody_error *error)
{
    static const int stopping[] = {SIGTERM, SIGINT, SIGHUP};
    struct cody_server server = {.options = *options};
    uv_loop_t *loop = uv_default_loop();
    int lock = -1;

    if (strlen(options->socket) >= sizeof((struct sockaddr_un){0}.sun_path))
        return cody_fail(error, "the socket's path is too long: %s", options->socket);
    TAILQ_INIT(&server.all);
    TAILQ_INIT(&server.queue);
    uv_pipe_init(loop, &server.listener, 0);
    server.listener.data = server.loan.data = &server;
    uv_timer_init(loop, &server.loan);
    uv_unref((uv_handle_t *)&server.loan);
    for (size_t i = 0; i < CODY_COUNT(stopping); i++) {
        uv_signal_init(loop, &server.signals[i]);
        server.signals[i].data = &server;
        uv_signal_start(&server.signals[i], on_signal, stopping[i]);
        uv_unref((uv_handle_t *)&server.signals[i]);
    }
    bool listening =
        claim(options->socket, &lock, error) && listen_at(&server, options->socket, error);

    if (listening) {
        printf("gpushimd serves %s at %s\n", cody_gpu_name(options->gpu), options->socket);
        fflush(stdout);
        uv_run(loop, UV_RUN_DEFAULT);
    }
    cody_trusted_free(&server);
    if (lock >= 0)
        close(lock);
    return listening;
}
