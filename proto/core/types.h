/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The basic types, for code that builds in a process, in the kernel and without any libc. */
#ifndef CODY_PROTO_CORE_TYPES_H
#define CODY_PROTO_CORE_TYPES_H

#ifdef __KERNEL__
#include <linux/stddef.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

#define CODY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CODY_PAGE_SIZE 4096u
#define CODY_DIGEST_SIZE 32u /* SHA-256 */

#endif
