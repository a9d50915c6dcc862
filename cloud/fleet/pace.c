#include "cloud/fleet/pace.h"

#include <stdlib.h>

#include "base/memory.h"

/* Time runs in ticks, `per_minute` to a millisecond, so that a request costs a whole number. */
#define REQUEST_TICKS 60000u

struct cody_debt {
    struct cody_peer peer;
    uint64_t paid_at;
    LIST_ENTRY(cody_debt) link;
};

static void forget_paid(struct cody_pace *pace, uint64_t now)
{
    for (struct cody_debt *at = LIST_FIRST(&pace->debts), *next; at; at = next) {
        next = LIST_NEXT(at, link);
        if (at->paid_at <= now) {
            LIST_REMOVE(at, link);
            free(at);
        }
    }
}

static struct cody_debt *debt_of(struct cody_pace *pace, const struct cody_peer *peer, uint64_t now)
{
    struct cody_debt *debt = LIST_FIRST(&pace->debts);

    while (debt && !cody_same_device(&debt->peer, peer))
        debt = LIST_NEXT(debt, link);
    if (!debt) {
        debt = cody_alloc(1, sizeof(*debt));
        *debt = (struct cody_debt){.peer = *peer, .paid_at = now};
        LIST_INSERT_HEAD(&pace->debts, debt, link);
    }
    return debt;
}

uint32_t cody_pace_admit(struct cody_pace *pace, const struct cody_peer *peer, uint64_t now_ms)
{
    uint64_t now = now_ms * pace->per_minute;
    uint64_t latest = now + (uint64_t)(pace->per_minute - 1) * REQUEST_TICKS;

    forget_paid(pace, now);
    struct cody_debt *debt = debt_of(pace, peer, now);

    if (debt->paid_at > latest)
        return (uint32_t)((debt->paid_at - latest + pace->per_minute - 1) / pace->per_minute);
    debt->paid_at += REQUEST_TICKS;
    return 0;
}

void cody_pace_free(struct cody_pace *pace)
{
    forget_paid(pace, UINT64_MAX);
}
