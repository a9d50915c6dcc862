#include "opencl/lock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/object.h"

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static _Thread_local struct icd_callbacks posted;
static _Thread_local unsigned calling;

bool icd_lock(void)
{
    return !pthread_mutex_lock(&lock);
}

static void call_posted(void)
{
    struct icd_callback *callback;

    calling++;
    while ((callback = STAILQ_FIRST(&posted))) {
        STAILQ_REMOVE_HEAD(&posted, link);
        pthread_mutex_unlock(&lock);
        callback->call(callback);
        pthread_mutex_lock(&lock);
        icd_drop(callback->object);
        free(callback);
    }
    calling--;
}

void icd_unlock(const bool *locked)
{
    if (!*locked)
        return;
    /* A callback that causes the next one leaves it to the outer loop, so the stack stays flat. */
    if (!calling)
        call_posted();
    pthread_mutex_unlock(&lock);
}

void icd_lock_reset(void)
{
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    woken = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

void icd_sleep(void)
{
    if (STAILQ_EMPTY(&posted))
        pthread_cond_wait(&woken, &lock);
    else
        call_posted();
}

void icd_wake(void)
{
    pthread_cond_broadcast(&woken);
}

struct icd_callback *icd_callback_new(void (*call)(const struct icd_callback *),
                                      void (*function)(void), void *user, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    struct icd_callback *callback = calloc(1, sizeof(*callback) + length + 1);

    if (!callback)
        return NULL;
    callback->call = call;
    callback->function = function;
    callback->user = user;
    if (text)
        memcpy(callback->text, text, length + 1);
    return callback;
}

void icd_callback_post(struct icd_callback *callback, void *object)
{
    callback->object = icd_hold(object);
    if (STAILQ_EMPTY(&posted))
        STAILQ_INIT(&posted);
    STAILQ_INSERT_TAIL(&posted, callback, link);
}
