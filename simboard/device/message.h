/*
 * The messages of vfio-user 0.0, the protocol by which QEMU drives a PCI device in another process,
 * and their passage over a Unix socket. Both ends run on one host, so numbers are in its order.
 */
#ifndef SIMBOARD_DEVICE_MESSAGE_H
#define SIMBOARD_DEVICE_MESSAGE_H

#include <linux/vfio.h>
#include <stdbool.h>
#include <stdint.h>

#define MESSAGE_MAX_DATA 4096u

enum message_command {
    MESSAGE_VERSION = 1,
    MESSAGE_DMA_MAP = 2,
    MESSAGE_DMA_UNMAP = 3,
    MESSAGE_DEVICE_INFO = 4,
    MESSAGE_REGION_INFO = 5,
    MESSAGE_IRQ_INFO = 7,
    MESSAGE_SET_IRQS = 8,
    MESSAGE_REGION_READ = 9,
    MESSAGE_REGION_WRITE = 10,
    MESSAGE_DEVICE_RESET = 13,
};

struct message_header {
    uint16_t id, command;
    uint32_t size; /* of the whole message */
    uint32_t flags, error;
};

/* What follows the header. A reply has its request's form. */
union message_body {
    struct {
        uint16_t major, minor;
        char capabilities[MESSAGE_MAX_DATA]; /* JSON */
    } version;
    struct {
        uint32_t argsz, flags;
        uint64_t offset, address, size;
    } map;
    struct {
        uint32_t argsz, flags;
        uint64_t address, size;
    } unmap;
    struct {
        uint32_t argsz, flags, regions, irqs;
    } device;
    struct vfio_region_info region;
    struct vfio_irq_info irq;
    struct {
        uint32_t argsz, flags, index, start, count;
    } set_irqs;
    struct {
        uint64_t offset;
        uint32_t region, count;
        uint8_t data[MESSAGE_MAX_DATA];
    } access;
};

struct message {
    struct message_header header;
    union message_body body;
    uint32_t body_size;
    int file; /* the descriptor that came with it, or -1; the receiver closes it */
};

/* Waits for one. Returns false at the stream's end, or with errno set if it is broken. */
bool message_receive(int socket, struct message *message);
/* Answers with the message's body, or with an errno value, unless the sender wants no answer. */
bool message_reply(int socket, struct message *message, int error);

#endif
