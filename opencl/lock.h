/* The driver's one lock, and the program's callbacks, which wait until that is released. */
#ifndef CODY_OPENCL_LOCK_H
#define CODY_OPENCL_LOCK_H

#include "opencl/types.h"

/* Holds the lock until the function returns. */
#define ICD_LOCKED const bool locked __attribute__((cleanup(icd_unlock), unused)) = icd_lock()

/* False if this thread has it already, which only a signal's handler can see. */
bool icd_lock(void);
/* Makes the calls that this thread has posted, too. */
void icd_unlock(const bool *locked);
/* In the child of a fork, which lacks the thread that may have had it. */
void icd_lock_reset(void);

/* Releases the lock for a time: to make the posted calls, or with none until icd_wake. */
void icd_sleep(void);
void icd_wake(void);

/* NULL without memory. `text` may be NULL. */
struct icd_callback *icd_callback_new(void (*call)(const struct icd_callback *),
                                      void (*function)(void), void *user, const char *text);
/* Takes the callback, and holds the object until it has been called. */
void icd_callback_post(struct icd_callback *callback, void *object);

#endif
