#include "base/signals.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t noted;

static void note(int number)
{
    noted = number;
}

void cody_signals_defer(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

    for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++) {
        struct sigaction before;

        /* One that is ignored, as under nohup, stays so. */
        if (!sigaction(numbers[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = note}, NULL);
    }
}

bool cody_signalled(void *ignored)
{
    (void)ignored;
    return noted;
}

void cody_signals_deliver(void)
{
    if (noted) {
        signal(noted, SIG_DFL);
        raise(noted);
    }
}
