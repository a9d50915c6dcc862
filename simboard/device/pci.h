/* The board as a vfio-user PCI device: one BAR, one level-triggered pin, and DMA. */
#ifndef SIMBOARD_DEVICE_PCI_H
#define SIMBOARD_DEVICE_PCI_H

#include "simboard/device/board.h"

/* Serves QEMU on a connected socket until it leaves. */
bool pci_serve(struct board *board, int socket, struct cody_error *error);

#endif
