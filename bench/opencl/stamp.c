/*
 * Usage: opencl-stamp COMMAND...
 *
 * Prints the clock and becomes the command, so that the time of loading and linking that counts.
 */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: %s COMMAND...", argv[0]);
    dprintf(STDOUT_FILENO, "%.9f\n", cody_seconds());
    execvp(argv[1], argv + 1);
    err(1, "%s", argv[1]);
}
