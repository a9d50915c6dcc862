#!/usr/bin/env bash
# Usage: arm64-build.sh [TARGET...]
#
# Cross-builds the client for arm64, by default all of it, and prints the build folder: arm64/ in
# $CODY_BUILD or build/. The programs in its bin/ run on Debian 12 and later.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath -m "${CODY_BUILD:-build}/arm64")
mapfile -t packages < <(grep -v '^#' scripts/packages/arm64.txt)
sysroot=${XDG_CACHE_HOME:-$HOME/.cache}/cody/sysroot/$(sha256sum <<<"${packages[*]}" | cut -c-16)
# What linking takes: the packages and the libraries behind them, but not Mesa and its LLVM.
only='c6|cjson|egl|exif|gcc-s|gles|glvnd|jpeg|json-c|pcre2|png|protobuf-c|ssl|stdc[+][+]|uv|zimg'
only=".*-dev|lib($only)[-0-9]*(turbo)?|zlib1g|libclblast1|ocl-icd-libopencl1|opencl-c-headers"

make_sysroot() {
    local link
    scripts/debian-root.sh --only "$only" bookworm arm64 "$sysroot" "${packages[@]}"
    # An absolute link would lead to this host's own files.
    while read -rd '' link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done < <(find "$sysroot/usr/lib" -lname '/*' -print0)
}

make_sysroot
mkdir -p "$build"
exec 9>"$build/lock"
flock 9
if [[ ! $build/sysroot -ef $sysroot ]]; then
    rm -f "$build/sysroot"
    cmake --fresh -S . -B "$build" -G Ninja --toolchain "$PWD/cmake/arm64.cmake" \
        "-DCODY_SYSROOT=$sysroot" -DCODY_CLOUD=OFF -DCODY_TESTS=OFF >&2
    ln -s "$sysroot" "$build/sysroot"
fi
cmake --build "$build" --target "${@:-all}" >&2
echo "$build"
