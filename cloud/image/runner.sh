#!/usr/bin/env bash
# Usage: runner.sh OUTPUT [ARGUMENT...]
#
# Cross-compiles the guest's runner. Further arguments go to the compiler.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/common.sh"

(($#)) || die "usage: runner.sh OUTPUT [ARGUMENT...]"
output=$(realpath "$1")
shift
libraries=$("$root/cloud/image/rootfs.sh" "${gles_packages[@]}")/tree/usr/lib/aarch64-linux-gnu
cd "$root"
# The libraries want a newer C library than the compiler's, and get it in the guest.
aarch64-linux-gnu-gcc -std=gnu17 -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -I. -s -rdynamic \
    -o "$output" "${runner_sources[@]}" "$@" "$libraries"/{libEGL.so.1,libGLESv2.so.2} \
    -Wl,--allow-shlib-undefined,-rpath-link,"$libraries"
