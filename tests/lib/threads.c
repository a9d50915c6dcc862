/* Sessions on several threads and one GPU, and cancelling. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/place.h"

#define THREADS 4
#define SESSIONS 2
#define FRAMES 8

struct worker {
    pthread_t thread;
    unsigned number, right;
    struct cody_session *session;
    sem_t running;
    unsigned polls;
    struct cody_failure failure;
};

/* The trusted client has one session at a time, and turns the others away. */
static struct cody_session *open_in_turn(unsigned keep_gpu)
{
    for (;; usleep(2000)) {
        struct cody_options *options = place();

        cody_options_set_number(options, CODY_OPTION_KEEP_GPU, keep_gpu);
        struct cody_session *session = open_with("scale.onnx", options);

        if (session || runtime() != CODY_RUNTIME_DAEMON_TEE || failure.code != CODY_ERROR_RUNTIME ||
            !strstr(failure.text, "try again"))
            return session;
    }
}

static void *run_frames(void *argument)
{
    struct worker *worker = argument;

    for (int i = 0; i < SESSIONS; i++) {
        struct cody_session *session = open_in_turn(worker->number % 2);
        bool right;

        for (unsigned frame = 0; session && frame < FRAMES; frame++)
            worker->right += scale(session, (float)(100 * worker->number + frame), &right) && right;
        cody_session_close(session);
    }
    worker->failure = failure;
    return NULL;
}

TEST(threads_share_one_gpu_and_each_gets_its_own_answers)
{
    struct worker workers[THREADS] = {0};

    for (unsigned i = 0; i < THREADS; i++) {
        workers[i].number = i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, run_frames, &workers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (unsigned i = 0; i < THREADS; i++) {
        failure = workers[i].failure;
        assert_done(workers[i].right == SESSIONS * FRAMES);
    }
}

TEST(a_cancel_before_a_run_ends_that_run_alone)
{
    struct cody_session *session = open_with("scale.onnx", place());
    bool right;

    assert_scales(session);
    cody_session_cancel(session);
    assert_fails(scale(session, 0, &right), CODY_ERROR_CANCELLED, "interrupted");
    assert_scales(session);
    cody_session_close(session);
}

#define POLL_INTERVAL_US 10000

struct canceller {
    unsigned polls;
    bool under_way, recorded;
};

/* A recording may end before the third poll, so its first stage waits until one is due. */
static void note_stage(void *user, enum cody_event kind, const char *line)
{
    struct canceller *canceller = user;

    if (kind != CODY_EVENT_PROGRESS)
        return;
    canceller->under_way = true;
    canceller->recorded |= strstr(line, "on its first use") != NULL;
    usleep(2 * POLL_INTERVAL_US);
}

static bool cancel_late(void *user)
{
    struct canceller *canceller = user;

    return ++canceller->polls > 2 || canceller->under_way;
}

TEST(the_callback_cancels_a_recording)
{
    struct cody_options *options = place();
    struct canceller canceller = {0};

    cody_options_set_number(options, CODY_OPTION_FRESH, 1);
    cody_options_on_event(options, note_stage, &canceller);
    cody_options_on_poll(options, cancel_late, &canceller);
    assert_fails(open_with("scale.onnx", options), CODY_ERROR_CANCELLED, "");
    assert_false(canceller.recorded);
}

/* By the third time that it is asked, the run is under way. */
static bool note_running(void *argument)
{
    struct worker *worker = argument;

    if (worker->session && ++worker->polls == 3)
        sem_post(&worker->running);
    return false;
}

static void *run_once(void *argument)
{
    struct worker *worker = argument;

    worker->right = cody_session_run(worker->session, &worker->failure);
    return NULL;
}

static void open_spinner(struct worker *worker)
{
    struct cody_options *options = place();

    sem_init(&worker->running, 0, 0);
    cody_options_on_poll(options, note_running, worker);
    worker->session = open_with("spin.json", options);
    assert_done(cody_session_bind(worker->session, NULL, &(uint32_t){1}, 4, &failure));
}

static void cancel_and_join(struct worker *worker)
{
    cody_session_cancel(worker->session);
    pthread_join(worker->thread, NULL);
    failure = worker->failure;
    assert_fails(worker->right, CODY_ERROR_CANCELLED, "interrupted");
}

TEST(another_thread_cancels_a_run_and_one_that_waits_for_the_gpu)
{
    struct worker workers[2] = {0};

    if (runtime() == CODY_RUNTIME_DAEMON_TEE) /* which finishes a run that it has begun */
        skip();
    for (int i = 0; i < 2; i++)
        open_spinner(&workers[i]);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(pthread_create(&workers[i].thread, NULL, run_once, &workers[i]), 0);
        sem_wait(&workers[i].running);
    }
    cancel_and_join(&workers[1]);
    cancel_and_join(&workers[0]);
    for (int i = 0; i < 2; i++) {
        struct cody_session *session = workers[i].session;
        uint32_t done = 0;

        assert_done(cody_session_bind(session, NULL, &(uint32_t){0}, 4, &failure) &&
                    cody_session_run(session, &failure) &&
                    cody_session_read(session, NULL, &done, sizeof(done), &failure));
        assert_int_equal(done, 7);
        cody_session_close(session);
    }
}

int test_threads(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_one_gpu_and_each_gets_its_own_answers),
        cmocka_unit_test(a_cancel_before_a_run_ends_that_run_alone),
        cmocka_unit_test(the_callback_cancels_a_recording),
        cmocka_unit_test(another_thread_cancels_a_run_and_one_that_waits_for_the_gpu),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
