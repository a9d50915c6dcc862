/* Usage: board-knock UUID. Opens a session from the normal world, and prints OP-TEE's result. */
#include <err.h>
#include <fcntl.h>
#include <linux/tee.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

int main(int argc, char **argv)
{
    struct tee_ioctl_open_session_arg call = {.clnt_login = TEE_IOCTL_LOGIN_PUBLIC};
    const char *digits = argc == 2 ? argv[1] : "";

    for (size_t i = 0; i < sizeof(call.uuid); i++, digits += 2) {
        digits += *digits == '-';
        if (!digits[0] || !digits[1])
            errx(2, "usage: board-knock UUID");
        call.uuid[i] = (uint8_t)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
    }
    int device = open("/dev/tee0", O_RDWR);

    if (device < 0 || ioctl(device, TEE_IOC_OPEN_SESSION,
                            &(struct tee_ioctl_buf_data){(uintptr_t)&call, sizeof(call)}))
        err(1, "/dev/tee0");
    printf("%u\n", call.ret);
    return 0;
}
