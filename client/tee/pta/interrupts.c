#include "client/tee/pta/interrupts.h"

#include <io.h>
#include <kernel/delay.h>
#include <kernel/interrupt.h>
#include <mm/core_memprot.h>
#include <platform_config.h>

#include "client/tee/pta/board.h"

#ifndef CFG_ARM_GICV3
#error "cody's pseudo TA needs a GICv3"
#endif

/* The distributor's arrays, with a bit for each interrupt, or a byte for the priority. */
#define GICD_IGROUPR 0x080u
#define GICD_ISENABLER 0x100u
#define GICD_ICPENDR 0x280u
#define GICD_IPRIORITYR 0x400u
#define GICD_IGRPMODR 0xd00u

static const struct cody_secure_board *const board = &cody_secure_board;

/* OP-TEE's driver can make an interrupt secure, but cannot put back what was there. */
static struct line {
    struct itr_handler *handler;
    uint32_t group, modifier, enabled;
    uint8_t priority;
} lines[CODY_BOARD_MAX_INTERRUPTS];

static volatile bool raised;

/* The lines are level-triggered, so each stays masked until the next wait. */
static enum itr_return on_interrupt(struct itr_handler *handler)
{
    interrupt_mask(handler->chip, handler->it);
    raised = true;
    return ITRR_HANDLED;
}
DECLARE_KEEP_PAGER(on_interrupt);

static vaddr_t distributor(size_t offset)
{
    return (vaddr_t)phys_to_virt(GICD_BASE + offset, MEM_AREA_IO_SEC, 1);
}

static vaddr_t word_of(size_t array, size_t number)
{
    return distributor(array + number / 32 * sizeof(uint32_t));
}

TEE_Result cody_interrupts_prepare(void)
{
    TEE_Result result = TEE_SUCCESS;

    for (size_t i = 0; i < board->interrupt_count && !result; i++)
        if (!lines[i].handler)
            result =
                interrupt_create_handler(interrupt_get_main_chip(), board->interrupts[i],
                                         on_interrupt, NULL, ITRF_TRIGGER_LEVEL, &lines[i].handler);
    return result;
}

void cody_interrupts_take(void)
{
    for (size_t i = 0; i < board->interrupt_count; i++) {
        size_t number = board->interrupts[i];

        lines[i].group = io_read32(word_of(GICD_IGROUPR, number));
        lines[i].modifier = io_read32(word_of(GICD_IGRPMODR, number));
        lines[i].enabled = io_read32(word_of(GICD_ISENABLER, number));
        lines[i].priority = io_read8(distributor(GICD_IPRIORITYR + number));
        interrupt_configure(lines[i].handler->chip, number, IRQ_TYPE_LEVEL_HIGH, 0);
    }
}

void cody_interrupts_give_back(void)
{
    for (size_t i = 0; i < board->interrupt_count; i++) {
        size_t number = board->interrupts[i];
        uint32_t bit = BIT32(number % 32);

        io_write32(word_of(GICD_ICPENDR, number), bit);
        io_write8(distributor(GICD_IPRIORITYR + number), lines[i].priority);
        io_mask32(word_of(GICD_IGRPMODR, number), lines[i].modifier, bit);
        io_mask32(word_of(GICD_IGROUPR, number), lines[i].group, bit);
        io_write32(word_of(GICD_ISENABLER, number), lines[i].enabled & bit);
    }
}

/* To sleep, the core would have to ask Linux to wake it. */
bool cody_interrupts_wait(uint32_t time_us)
{
    uint64_t deadline = timeout_init_us(time_us);

    raised = false;
    for (size_t i = 0; i < board->interrupt_count; i++)
        interrupt_enable(lines[i].handler->chip, board->interrupts[i]);
    while (!raised && !timeout_elapsed(deadline))
        udelay(1);
    for (size_t i = 0; i < board->interrupt_count; i++)
        interrupt_disable(lines[i].handler->chip, board->interrupts[i]);
    return raised;
}
