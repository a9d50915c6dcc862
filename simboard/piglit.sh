#!/usr/bin/env bash
# Usage: piglit.sh
#
# Prints the cached folder with the compute and OpenCL parts of Debian's arm64 piglit, fetching it
# first if need be. It holds piglit.erofs, for `run.sh --opt`, and the same files in tree/.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../cloud/image/common.sh"

fetch() {
    local piglit=$1/debian/usr/lib/aarch64-linux-gnu/piglit
    # Nearly all of the package's 2 GB are these tests of graphics stages.
    TAR_OPTIONS='--exclude=*/generated_tests/*/[fgv]s-* --exclude=*/generated_tests/*/t[ce]s-*' \
        "$root/scripts/debian-root.sh" --only piglit "$suite" arm64 "$1/debian" piglit
    mkdir -p "$1"/tree/{bin,tests}
    mv "$piglit"/bin/{shader_runner*,arb_compute_shader-*,cl-*} "$1/tree/bin"
    mv "$piglit"/tests/{cl,spec} "$1/tree/tests"
    mv "$piglit"/{generated_tests,lib} "$1/debian/.packages" "$1/tree"
    rm -r "$1/debian"
    mkfs.erofs --quiet --all-root "$1/piglit.erofs" "$1/tree"
}

cached "simboard/piglit-$(key_of simboard/piglit.sh)" fetch
