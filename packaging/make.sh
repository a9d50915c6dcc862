#!/usr/bin/env bash
# Usage: make.sh
#
# After a build, leaves in its packages/ this machine's Debian packages, the client's for arm64, and
# the kernel module's.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath "${CODY_BUILD:-build}")
packages=$build/packages

pack() {
    cpack --config "$1/CPackConfig.cmake" -B "$packages" >&2
    rm -r "$packages/_CPack_Packages"
}

rm -rf "$packages"
pack "$build"
if [[ $(dpkg --print-architecture) != arm64 ]]; then
    cross=$(scripts/arm64-build.sh)
    pack "$cross"
fi
scripts/dkms-package.sh "$packages" >/dev/null
ls "$packages"/*.deb
