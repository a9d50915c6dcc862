#include "simboard/device/pci.h"

#include <errno.h>
#include <linux/pci_regs.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "simboard/device/message.h"
#include "simboard/soc/control.h"

#define VENDOR_ARM 0x13b5u
#define CLASS_PROCESSING_ACCELERATOR 0x12u
/*
 * QEMU takes any register access for the end of an interrupt, even the handler's first. The pin
 * rises again only after this long, by when a handler has mostly dealt with the cause.
 */
#define REPEAT_SECONDS 0.002

struct pci {
    struct board *board;
    uint8_t config[PCI_CFG_SPACE_SIZE];
    int trigger;      /* QEMU's eventfd for the pin, or -1 */
    bool masked;      /* from each signal until QEMU unmasks */
    double repeat_at; /* 0 if the pin has been low since the last signal */
};

static int agree_version(struct message *message)
{
    char *json = message->body.version.capabilities;

    if (message->body.version.major)
        return ENOTSUP;
    message->body.version.minor = 0;
    message->body_size =
        offsetof(union message_body, version.capabilities) + 1 +
        snprintf(json, MESSAGE_MAX_DATA,
                 "{\"capabilities\":{\"max_msg_fds\":1,\"max_data_xfer_size\":%u}}",
                 MESSAGE_MAX_DATA);
    return 0;
}

static int map_memory(struct pci *pci, struct message *message)
{
    const union message_body *body = &message->body;

    message->body_size = 0;
    /* What comes without a file is ROM, where the GPU gets a bus error. */
    if (message->file < 0 ||
        board_map(pci->board, body->map.address, body->map.size, message->file, body->map.offset))
        return 0;
    return errno;
}

static int unmap_memory(struct pci *pci, const union message_body *body)
{
    board_unmap(pci->board, body->unmap.address,
                body->unmap.flags & VFIO_DMA_UNMAP_FLAG_ALL ? UINT64_MAX : body->unmap.size);
    return 0;
}

static int describe_device(struct message *message)
{
    message->body_size = message->body.device.argsz = sizeof(message->body.device);
    message->body.device.flags = VFIO_DEVICE_FLAGS_PCI;
    message->body.device.regions = VFIO_PCI_NUM_REGIONS;
    message->body.device.irqs = VFIO_PCI_NUM_IRQS;
    return 0;
}

static uint32_t region_size(uint32_t index)
{
    if (index == VFIO_PCI_BAR0_REGION_INDEX)
        return SIMBOARD_BAR_SIZE;
    return index == VFIO_PCI_CONFIG_REGION_INDEX ? PCI_CFG_SPACE_SIZE : 0;
}

static int describe_region(struct message *message)
{
    struct vfio_region_info *region = &message->body.region;

    *region = (struct vfio_region_info){
        .argsz = sizeof(*region), .index = region->index, .size = region_size(region->index)};
    if (region->size)
        region->flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
    message->body_size = sizeof(*region);
    return 0;
}

static int describe_irq(struct message *message)
{
    struct vfio_irq_info *irq = &message->body.irq;

    /* The error interrupt never comes, but QEMU warns of a device without one. */
    irq->count = irq->index == VFIO_PCI_INTX_IRQ_INDEX || irq->index == VFIO_PCI_ERR_IRQ_INDEX;
    irq->flags = VFIO_IRQ_INFO_EVENTFD | VFIO_IRQ_INFO_MASKABLE | VFIO_IRQ_INFO_AUTOMASKED;
    message->body_size = irq->argsz = sizeof(*irq);
    return 0;
}

static int set_irq(struct pci *pci, struct message *message)
{
    uint32_t flags = message->body.set_irqs.flags;

    message->body_size = 0;
    if (message->body.set_irqs.index != VFIO_PCI_INTX_IRQ_INDEX)
        return 0;
    pci->masked = flags & VFIO_IRQ_SET_ACTION_MASK;
    if (flags & VFIO_IRQ_SET_ACTION_TRIGGER) {
        if (pci->trigger >= 0)
            close(pci->trigger);
        pci->trigger = message->file;
        message->file = -1;
    } else if (pci->repeat_at) {
        pci->repeat_at = cody_seconds() + REPEAT_SECONDS;
    }
    return 0;
}

static int access_region(struct pci *pci, struct message *message, bool write)
{
    uint64_t offset = message->body.access.offset;
    uint32_t region = message->body.access.region, count = message->body.access.count, word;
    uint8_t *data = message->body.access.data;

    if (offset > region_size(region) || count > region_size(region) - offset)
        return EINVAL;
    message->body_size = offsetof(union message_body, access.data) + (write ? 0 : count);
    if (region == VFIO_PCI_CONFIG_REGION_INDEX) {
        /* QEMU keeps the BAR itself, so of the writes only the command register's matter. */
        if (!write)
            memcpy(data, pci->config + offset, count);
        else if (offset == PCI_COMMAND)
            memcpy(pci->config + offset, data, sizeof(uint16_t));
        return 0;
    }
    if (count != sizeof(word) || offset % sizeof(word))
        return EINVAL;
    if (write) {
        memcpy(&word, data, sizeof(word));
        board_write(pci->board, offset, word);
    } else {
        word = board_read(pci->board, offset);
        memcpy(data, &word, sizeof(word));
    }
    return 0;
}

/* Turns a request into its reply, or returns an errno value. */
static int handle(struct pci *pci, struct message *message)
{
    switch (message->header.command) {
    case MESSAGE_VERSION:
        return agree_version(message);
    case MESSAGE_DMA_MAP:
        return map_memory(pci, message);
    case MESSAGE_DMA_UNMAP:
        return unmap_memory(pci, &message->body);
    case MESSAGE_DEVICE_INFO:
        return describe_device(message);
    case MESSAGE_REGION_INFO:
        return describe_region(message);
    case MESSAGE_IRQ_INFO:
        return describe_irq(message);
    case MESSAGE_SET_IRQS:
        return set_irq(pci, message);
    case MESSAGE_REGION_READ:
    case MESSAGE_REGION_WRITE:
        return access_region(pci, message, message->header.command == MESSAGE_REGION_WRITE);
    case MESSAGE_DEVICE_RESET:
        board_write(pci->board, SIMBOARD_CONTROL, 0);
        return 0;
    default:
        return ENOTSUP;
    }
}

/* Signals the pin if that is due. Returns whether a signal waits for its time. */
static bool update_pin(struct pci *pci)
{
    if (!board_interrupts(pci->board)) {
        pci->repeat_at = 0;
        return false;
    }
    if (pci->masked || pci->trigger < 0)
        return false;
    if (cody_seconds() < pci->repeat_at)
        return true;
    eventfd_write(pci->trigger, 1);
    pci->masked = true;
    pci->repeat_at = cody_seconds();
    return false;
}

/* Lets the GPU work for as long as QEMU asks nothing of it. */
static void work_until_request(struct pci *pci, int socket)
{
    struct pollfd request = {socket, POLLIN, 0};

    for (;;) {
        bool waiting = update_pin(pci), busy = board_is_busy(pci->board);

        if ((!waiting && !busy) || poll(&request, 1, busy ? 0 : 1))
            return;
        if (busy)
            board_step(pci->board);
    }
}

bool pci_serve(struct board *board, int socket, struct cody_error *error)
{
    struct pci pci = {
        .board = board,
        .config = {[PCI_VENDOR_ID] = VENDOR_ARM & 0xff,
                   [PCI_VENDOR_ID + 1] = VENDOR_ARM >> 8,
                   [PCI_CLASS_DEVICE + 1] = CLASS_PROCESSING_ACCELERATOR,
                   [PCI_INTERRUPT_PIN] = 1},
        .trigger = -1,
    };
    struct message message;

    while (message_receive(socket, &message)) {
        int cause = handle(&pci, &message);

        if (message.file >= 0)
            close(message.file);
        if (!message_reply(socket, &message, cause))
            break;
        work_until_request(&pci, socket);
    }
    return !errno || errno == ECONNRESET || errno == EPIPE ||
           cody_fail(error, "the connection to QEMU broke: %s", strerror(errno));
}
