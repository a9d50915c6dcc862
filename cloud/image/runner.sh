#!/usr/bin/env bash
# Usage: runner.sh OUTPUT [ARGUMENT...]
#
# Cross-compiles the guest's runner. Further arguments go to the compiler.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/common.sh"

(($#)) || die "usage: runner.sh OUTPUT [ARGUMENT...]"
output=$(realpath "$1")
shift
rootfs=$("$root/cloud/image/rootfs.sh" "${gles_packages[@]}")
cross_compile "$output" "$rootfs" "${runner_sources[@]}" "$@" -l:libEGL.so.1 -l:libGLESv2.so.2
