/* For a command that has to clean up (reset the GPU, stop its children) before a signal ends it. */
#ifndef CODY_BASE_SIGNALS_H
#define CODY_BASE_SIGNALS_H

#include <stdbool.h>

/* From now on SIGINT, SIGTERM, SIGHUP and SIGQUIT are only noted, and interrupt system calls. */
void cody_signals_defer(void);
/* True once one has come. The argument is ignored, so that this can be a callback. */
bool cody_signalled(void *ignored);
/* Ends the process by the signal that came, if one did. */
void cody_signals_deliver(void);

#endif
