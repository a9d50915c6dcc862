/* A session with the trusted application, through Linux's TEE driver. Debian 12 has no libteec. */
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/tee.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/unwind.h"
#include "client/relay/handover.h"
#include "client/relay/link.h"
#include "client/tee/uuid.h"

#define DEVICE "/dev/tee0"
#define SHARED_SIZE (2 * (size_t)CODY_MAX_CALL)
#define PARAMS 4u
#define MAX_GPU_NAME 63u

/* GlobalPlatform's results. */
#define ERROR_ITEM_NOT_FOUND 0xffff0008u
#define ERROR_NOT_IMPLEMENTED 0xffff0009u
#define ERROR_NOT_SUPPORTED 0xffff000au
#define ERROR_OUT_OF_MEMORY 0xffff000cu
#define ERROR_BUSY 0xffff000du
#define ERROR_COMMUNICATION 0xffff000eu
#define ERROR_SECURITY 0xffff000fu
#define ERROR_TARGET_DEAD 0xffff3024u

struct optee {
    struct cody_tee tee;
    int device, shared;
    uint64_t shared_id;
    uint32_t session; /* OP-TEE counts from 1 */
    struct cody_handover handover;
};

static bool explain(uint32_t result, struct cody_error *error)
{
    switch (result) {
    case ERROR_ITEM_NOT_FOUND:
    case ERROR_COMMUNICATION:
        return cody_fail(error, "OP-TEE cannot find cody's trusted application: install it in "
                                "/lib/optee_armtz, and start tee-supplicant");
    case ERROR_SECURITY:
        return cody_fail(error, "OP-TEE refuses the trusted application's signature");
    case ERROR_NOT_IMPLEMENTED:
        return cody_fail(error, "OP-TEE's core lacks cody's pseudo TAs: build it with "
                                "client/tee/image/core.sh");
    case ERROR_NOT_SUPPORTED:
        return cody_fail(error, "the trusted application has no such GPU: leave --gpu out, or "
                                "under QEMU give it to run.sh");
    case ERROR_BUSY:
        return cody_fail(error, "the trusted application is serving another program; try again");
    case ERROR_OUT_OF_MEMORY:
        return cody_fail(error, "OP-TEE has no room for the trusted application");
    case ERROR_TARGET_DEAD:
        return cody_fail(error, "the trusted application has stopped, most likely for want of "
                                "secure memory");
    default:
        return cody_fail(error, "OP-TEE gives error 0x%x", result);
    }
}

static struct tee_ioctl_param memory(const struct optee *optee, uint64_t direction, size_t offset,
                                     size_t size)
{
    return (struct tee_ioctl_param){direction, offset, size, optee->shared_id};
}

/* `argument` is followed by its parameters. */
static bool ask(const struct optee *optee, unsigned long request, void *argument, size_t size,
                const uint32_t *result, struct cody_error *error)
{
    struct tee_ioctl_buf_data data = {(uintptr_t)argument,
                                      size + PARAMS * sizeof(struct tee_ioctl_param)};

    if (ioctl(optee->device, request, &data))
        return cody_fail(error, "the TEE's driver has failed: %s", strerror(errno));
    return !*result || explain(*result, error);
}

static bool carry(struct cody_tee *tee, size_t *size, struct cody_error *error)
{
    const struct optee *optee = (struct optee *)tee;
    struct tee_ioctl_invoke_arg *call =
        cody_alloc(1, sizeof(*call) + PARAMS * sizeof(*call->params));

    call->session = optee->session;
    call->num_params = PARAMS;
    call->params[0] = memory(optee, TEE_IOCTL_PARAM_ATTR_TYPE_MEMREF_INPUT, 0, tee->request.used);
    call->params[1] =
        memory(optee, TEE_IOCTL_PARAM_ATTR_TYPE_MEMREF_OUTPUT, CODY_MAX_CALL, CODY_MAX_CALL);
    bool ok = ask(optee, TEE_IOC_INVOKE, call, sizeof(*call), &call->ret, error);

    *size = call->params[1].b <= CODY_MAX_CALL ? (size_t)call->params[1].b : 0;
    free(call);
    return ok;
}

/* Linux's driver may have the GPU only once the session has ended. */
static void close_optee(struct cody_tee *tee)
{
    struct optee *optee = (struct optee *)tee;

    if (optee->session)
        ioctl(optee->device, TEE_IOC_CLOSE_SESSION,
              &(struct tee_ioctl_close_session_arg){optee->session});
    cody_handover_end(&optee->handover);
    if (tee->request.data)
        munmap(tee->request.data, SHARED_SIZE);
    if (optee->shared >= 0)
        close(optee->shared);
    if (optee->device >= 0)
        close(optee->device);
    free(optee);
}

static bool share_memory(struct optee *optee, struct cody_error *error)
{
    struct tee_ioctl_shm_alloc_data wanted = {.size = SHARED_SIZE};
    uint8_t *shared = MAP_FAILED;

    if ((optee->device = open(DEVICE, O_RDWR | O_CLOEXEC)) < 0)
        return cody_fail(error,
                         "cannot open " DEVICE ": %s; --tee needs OP-TEE, or --daemon SOCKET for "
                         "gpushimd",
                         strerror(errno));
    if ((optee->shared = ioctl(optee->device, TEE_IOC_SHM_ALLOC, &wanted)) >= 0)
        shared = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, optee->shared, 0);
    if (shared == MAP_FAILED)
        return cody_fail(error, "cannot share memory with OP-TEE: %s", strerror(errno));
    optee->shared_id = (uint64_t)wanted.id;
    optee->tee.request = (struct cody_writer){shared, CODY_MAX_CALL, 0};
    optee->tee.reply = shared + CODY_MAX_CALL;
    return true;
}

static void put_uuid(uint8_t bytes[TEE_IOCTL_UUID_LEN])
{
    static const struct {
        uint32_t low;
        uint16_t middle, high;
        uint8_t rest[8];
    } uuid = CODY_TA_UUID;
    uint64_t first = htobe64((uint64_t)uuid.low << 32 | (uint32_t)uuid.middle << 16 | uuid.high);

    memcpy(bytes, &first, sizeof(first));
    memcpy(bytes + sizeof(first), uuid.rest, sizeof(uuid.rest));
}

static bool open_session(struct optee *optee, const char *gpu, struct cody_error *error)
{
    struct tee_ioctl_open_session_arg *call =
        cody_alloc(1, sizeof(*call) + PARAMS * sizeof(*call->params));

    put_uuid(call->uuid);
    call->clnt_login = TEE_IOCTL_LOGIN_PUBLIC;
    call->num_params = PARAMS;
    if (gpu && *gpu) {
        size_t size = strnlen(gpu, MAX_GPU_NAME);

        for (size_t i = 0; i < size; i++)
            optee->tee.request.data[i] = (uint8_t)tolower((unsigned char)gpu[i]);
        call->params[0] = memory(optee, TEE_IOCTL_PARAM_ATTR_TYPE_MEMREF_INPUT, 0, size);
    }
    bool ok = ask(optee, TEE_IOC_OPEN_SESSION, call, sizeof(*call), &call->ret, error);

    optee->session = ok ? call->session : 0;
    free(call);
    return ok;
}

static void undo_open(void *tee)
{
    close_optee(tee);
}

struct cody_tee *cody_optee_open(const char *gpu, struct cody_error *error)
{
    struct optee *optee = cody_alloc(1, sizeof(*optee));

    optee->tee = (struct cody_tee){.carry = carry, .close = close_optee};
    optee->shared = optee->handover.device = -1;
    CODY_UNDO(opened, undo_open, &optee->tee);

    if (share_memory(optee, error) && open_session(optee, gpu, error) &&
        cody_handover_begin(&optee->handover, error))
        return &optee->tee;
    close_optee(&optee->tee);
    return NULL;
}
