#include "cloud/fleet/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* A tenant or a device, for as long as it has a ticket. */
struct cody_claimant {
    char *name;
    unsigned running, waiting;
    uint64_t turn; /* when it came or was last served */
    LIST_ENTRY(cody_claimant) link;
};

void cody_queue_init(struct cody_queue *queue, unsigned slots, unsigned capacity)
{
    *queue = (struct cody_queue){.slots = slots, .capacity = capacity};
    TAILQ_INIT(&queue->tickets);
}

static struct cody_claimant *enter(struct cody_queue *queue, const char *tenant, const char *device)
{
    char *name = cody_format("%s/%s", tenant, device);
    struct cody_claimant *party = LIST_FIRST(&queue->parties);

    while (party && strcmp(party->name, name) != 0)
        party = LIST_NEXT(party, link);
    if (party) {
        free(name);
    } else {
        party = cody_alloc(1, sizeof(*party));
        *party = (struct cody_claimant){.name = name, .turn = ++queue->turns};
        LIST_INSERT_HEAD(&queue->parties, party, link);
    }
    party->waiting++;
    return party;
}

static void depart(struct cody_claimant *party, bool running)
{
    --*(running ? &party->running : &party->waiting);
    if (party->running || party->waiting)
        return;
    LIST_REMOVE(party, link);
    free(party->name);
    free(party);
}

void cody_queue_leave(struct cody_queue *queue, struct cody_ticket *ticket)
{
    if (!ticket->tenant)
        return;
    depart(ticket->tenant, ticket->running);
    depart(ticket->device, ticket->running);
    --*(ticket->running ? &queue->running : &queue->waiting);
    TAILQ_REMOVE(&queue->tickets, ticket, link);
    *ticket = (struct cody_ticket){.user = ticket->user};
}

static bool crowds_less(const struct cody_ticket *a, const struct cody_ticket *b)
{
    if (a->tenant->waiting != b->tenant->waiting)
        return a->tenant->waiting < b->tenant->waiting;
    return a->device->waiting < b->device->waiting;
}

struct cody_ticket *cody_queue_join(struct cody_queue *queue, struct cody_ticket *ticket,
                                    const struct cody_peer *peer)
{
    struct cody_ticket *shed = NULL;

    ticket->tenant = enter(queue, peer->tenant, "");
    ticket->device = enter(queue, peer->tenant, peer->device);
    TAILQ_INSERT_TAIL(&queue->tickets, ticket, link);
    if (++queue->waiting + queue->running <= queue->capacity + queue->slots)
        return NULL;
    for (struct cody_ticket *at = TAILQ_FIRST(&queue->tickets); at; at = TAILQ_NEXT(at, link))
        if (!at->running && (!shed || !crowds_less(at, shed)))
            shed = at;
    if (shed)
        cody_queue_leave(queue, shed);
    return shed;
}

static bool goes_before(const struct cody_ticket *a, const struct cody_ticket *b)
{
    const struct cody_claimant *first = a->tenant == b->tenant ? a->device : a->tenant;
    const struct cody_claimant *second = a->tenant == b->tenant ? b->device : b->tenant;

    if (first->running != second->running)
        return first->running < second->running;
    return first->turn < second->turn;
}

static void serve(struct cody_queue *queue, struct cody_claimant *party)
{
    party->waiting--;
    party->running++;
    party->turn = ++queue->turns;
}

struct cody_ticket *cody_queue_next(struct cody_queue *queue)
{
    struct cody_ticket *next = NULL;

    if (queue->running == queue->slots)
        return NULL;
    for (struct cody_ticket *at = TAILQ_FIRST(&queue->tickets); at; at = TAILQ_NEXT(at, link))
        if (!at->running && (!next || goes_before(at, next)))
            next = at;
    if (!next)
        return NULL;
    serve(queue, next->tenant);
    serve(queue, next->device);
    queue->waiting--;
    queue->running++;
    next->running = true;
    return next;
}

bool cody_queue_exceeds_share(const struct cody_queue *queue, const struct cody_ticket *ticket)
{
    for (struct cody_ticket *at = TAILQ_FIRST(&queue->tickets); at; at = TAILQ_NEXT(at, link))
        if (ticket->running && !at->running && at->tenant->running + 2 <= ticket->tenant->running)
            return true;
    return false;
}
