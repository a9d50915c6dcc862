/*
 * simboard-device PROFILE QEMU [ARGUMENT...]
 *
 * Becomes QEMU, with a simulated GPU serving vfio-user to it from a second process, which ends when
 * QEMU does. Its socket is at /proc/self/fd/9. Faults go to standard error, and $CODY_SIM
 * holds the GPU's settings. The file $CODY_SIM_BLOCKS, if one is named, gets a line in hexadecimal
 * for each block that the firmware takes from the driver.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "simboard/device/blocks.h"
#include "simboard/device/pci.h"

#define SOCKET_HANDLE 9

/* QEMU wants a path. A descriptor of the socket's file is one that leaves nothing behind. */
static int listen_at_handle(void)
{
    char folder[] = "/tmp/simboard-XXXXXX";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (listener < 0 || !mkdtemp(folder))
        return -1;
    snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", folder);
    int handle = bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 1)
                     ? -1
                     : open(address.sun_path, O_PATH);

    cody_folder_remove(folder);
    return handle < 0 || dup2(handle, SOCKET_HANDLE) < 0 ? -1 : listener;
}

static bool observe(struct board *board, const char *path, struct cody_error *error)
{
    FILE *file = path ? fopen(path, "we") : NULL;

    if (file)
        softgpu_observe(board->gpu, print_block, file);
    return file || !path || cody_fail(error, "cannot write %s: %s", path, strerror(errno));
}

static bool serve(struct board *board, int listener, pid_t qemu, struct cody_error *error)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != qemu)
        return true;
    int peer = accept(listener, NULL, NULL);

    if (peer < 0)
        return cody_fail(error, "cannot accept QEMU: %s", strerror(errno));
    return pci_serve(board, peer, error);
}

/* The model starts its threads at its first job, so it survives the fork. */
static bool run(struct board *board, char **command, struct cody_error *error)
{
    int listener = listen_at_handle();
    pid_t qemu = getpid(), server = listener < 0 ? -1 : fork();

    if (server < 0)
        return cody_fail(error, "cannot start the server: %s", strerror(errno));
    if (!server)
        return serve(board, listener, qemu, error);
    execvp(command[0], command);
    return cody_fail(error, "cannot run %s: %s", command[0], strerror(errno));
}

int main(int argc, char **argv)
{
    struct cody_error error;
    struct board board;

    if (argc < 3) {
        fputs("usage: simboard-device PROFILE QEMU [ARGUMENT...]\n", stderr);
        return 2;
    }
    bool done = board_open(&board, argv[1], getenv("CODY_SIM"), &error) &&
                observe(&board, getenv("CODY_SIM_BLOCKS"), &error) && run(&board, argv + 2, &error);

    if (!done)
        fprintf(stderr, "simboard-device: %s\n", error.text);
    board_close(&board);
    return !done;
}
