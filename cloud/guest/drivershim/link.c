// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The guest's end of the ring, with QEMU's UART as the doorbell in both directions. */
#include <linux/amba/serial.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/ktime.h>
#include <linux/moduleparam.h>
#include <linux/of_address.h>
#include <linux/of_irq.h>
#include <linux/wait.h>

#include "cloud/guest/drivershim/shim.h"

/* A daemon that has a core to itself replies sooner than an emulated CPU can fall asleep. */
#define SPIN_US 150
/* Kept free for a commit's register actions, which cannot be split: symbols count within it. */
#define RESERVED_SIZE (2 * CODY_ACTION_MAX_SIZE)
#define RESERVED_ACTIONS (CODY_RING_MAX_ACTIONS / 2)

static unsigned long ring_address;
module_param(ring_address, ulong, 0);

static struct cody_ring *ring;
static void __iomem *uart;
static DECLARE_WAIT_QUEUE_HEAD(sleepers);
static bool waiting, failed, has_news;

static size_t batch_size; /* of the closed messages */
static unsigned presumed; /* of their results */
static struct {
    size_t size;
    unsigned actions;
    unsigned results;
} commit;

static irqreturn_t on_bell(int irq, void *unused)
{
    while (!(readl(uart + UART01x_FR) & UART01x_FR_RXFE))
        readl(uart + UART01x_DR);
    wake_up(&sleepers);
    return IRQ_HANDLED;
}

int cody_link_open(void)
{
    struct device_node *node = of_find_compatible_node(NULL, NULL, "cody,doorbell");
    int irq = of_irq_get(node, 0);

    uart = of_iomap(node, 0);
    of_node_put(node);
    ring = ring_address ? memremap(ring_address, CODY_RING_SIZE, MEMREMAP_WB) : NULL;
    if (irq <= 0 || !uart || !ring)
        return -ENODEV;
    writel(UART01x_CR_UARTEN | UART011_CR_TXE | UART011_CR_RXE, uart + UART011_CR);
    writel(UART011_RXIM, uart + UART011_IMSC);
    return request_irq(irq, on_bell, 0, "cody-doorbell", NULL);
}

static bool has_reply(void)
{
    bool replied = READ_ONCE(ring->replied);

    rmb();
    return replied;
}

/* The driver may hold a spinlock, so this halts the CPU until a bell or a tick without sleeping. */
static void halt_until_reply(void)
{
    unsigned long flags;

    while (!has_reply()) {
        local_irq_save(flags);
        if (!has_reply())
            wfi();
        local_irq_restore(flags);
    }
}

static void exchange(bool may_sleep)
{
    ktime_t spin_until;

    waiting = true;
    ring->batch_size = batch_size;
    ring->presumed_count = presumed;
    ring->spinning = true;
    ring->replied = false;
    writel(CODY_BELL_BATCH, uart + UART01x_DR);
    spin_until = ktime_add_us(ktime_get(), SPIN_US);
    while (!has_reply() && ktime_before(ktime_get(), spin_until))
        cpu_relax();
    WRITE_ONCE(ring->spinning, false);
    mb();
    /* QEMU drops the barriers of a lone emulated CPU, so a bell can be lost: look again later. */
    while (may_sleep && !has_reply())
        wait_event_idle_timeout(sleepers, has_reply(), HZ / 2);
    halt_until_reply();
    batch_size = presumed = 0;
    waiting = false;
}

void cody_link_fail(const char *format, ...)
{
    va_list args;

    if (failed)
        return;
    failed = true;
    va_start(args, format);
    vsnprintf(ring->failure, sizeof(ring->failure), format, args);
    va_end(args);
    /* The failure may rest on them, and then stands only if the client bears them out. */
    if (presumed && !waiting)
        exchange(false);
    writel(CODY_BELL_FAILURE, uart + UART01x_DR);
}

static size_t room(void)
{
    return CODY_RING_BATCH_SIZE - batch_size - CODY_MESSAGE_HEADER_SIZE - commit.size;
}

static void close_message(enum cody_message_kind kind)
{
    struct cody_writer header = {ring->batch + batch_size, CODY_MESSAGE_HEADER_SIZE};

    cody_write_fixed(&header, kind, 1);
    cody_write_fixed(&header, commit.size, 4);
    batch_size += CODY_MESSAGE_HEADER_SIZE + commit.size;
    memset(&commit, 0, sizeof(commit));
}

static void close_commit(enum cody_message_kind kind, bool may_sleep, u32 *results)
{
    unsigned count = commit.results;
    u32 *guesses = ring->presumed + presumed;
    bool asks = count && !(presumed + count <= ring->presumable && cody_presume_results(guesses));
    const u32 *given = asks ? (const u32 *)ring->reply : guesses;

    presumed += asks ? 0 : count;
    close_message(kind);
    if (asks || batch_size + RESERVED_SIZE > CODY_RING_BATCH_SIZE)
        exchange(may_sleep);
    if (asks)
        cody_presume_learn(given);
    if (results)
        memcpy(results, given, count * sizeof(*results));
    cody_presume_next_commit();
}

void cody_link_commit(bool externalises, u32 *results)
{
    /* Showing its state matters only if the driver has had a result since it last did. */
    has_news |= commit.results > 0;
    externalises &= has_news;
    if (!commit.actions && !externalises)
        return;
    has_news &= !externalises;
    close_commit(externalises ? CODY_MESSAGE_EXTERNALISING_COMMIT : CODY_MESSAGE_COMMIT, false,
                 results);
}

void cody_link_add(const struct cody_action *action)
{
    u8 *end = ring->batch + batch_size + CODY_MESSAGE_HEADER_SIZE + commit.size;
    struct cody_writer writer;

    if (waiting) {
        cody_link_fail(CODY_REFUSAL "it used the GPU from two threads at once");
        return;
    }
    writer = (struct cody_writer){end, room()};
    cody_action_encode(&writer, action);
    if (!cody_writer_fits(&writer)) {
        cody_link_fail("a commit of the driver's is too large for the ring");
        return;
    }
    cody_presume_note(action);
    commit.size += writer.used;
    commit.actions++;
    commit.results += cody_action_has_result(action);
    if (action->op >= CODY_OP_MAP && (room() < RESERVED_SIZE || commit.actions >= RESERVED_ACTIONS))
        cody_link_commit(false, NULL);
}

u32 cody_link_wait_irq(void)
{
    u32 lines = 0;

    cody_link_add(&(struct cody_action){.op = CODY_OP_WAIT_IRQ, .value = CODY_IRQ_JOB});
    has_news = true;
    close_commit(CODY_MESSAGE_COMMIT, true, &lines);
    return lines;
}

void cody_link_tell(enum cody_message_kind kind)
{
    cody_link_commit(false, NULL);
    close_message(kind);
    exchange(true);
}

void cody_link_send(enum cody_message_kind kind, const void *payload, size_t size)
{
    cody_link_commit(false, NULL);
    if (size > room())
        exchange(true);
    memcpy(ring->batch + batch_size + CODY_MESSAGE_HEADER_SIZE, payload, size);
    commit.size = size;
    close_message(kind);
    exchange(true);
}

size_t cody_link_plan(const u8 **part)
{
    cody_link_tell(CODY_MESSAGE_PLAN);
    *part = ring->reply;
    return ring->reply_size;
}
