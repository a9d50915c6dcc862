#!/usr/bin/env bash
# Usage: sdk.sh
#
# Prints the cached folder of what the trusted application is built with, all from Debian:
#   kit/            OP-TEE's development kit for QEMU
#   mbedtls/        the source of mbedTLS, since the kit's copy has no TLS
#   include/, lib/  protobuf-c and zlib, which need next to nothing of libc
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../../../cloud/image/common.sh"

fetch() {
    local folder=$1 usr=$1/debian/usr
    "$root/scripts/debian-root.sh" --only 'optee-os-dev|libprotobuf-c-dev|zlib1g-dev' "$suite" arm64 \
        "$folder/debian" optee-os-dev libprotobuf-c-dev zlib1g-dev
    "$root/scripts/debian-root.sh" --only '(include|library)/.*' "$suite" source "$folder/source" mbedtls
    cd "$folder"
    mkdir include lib mbedtls
    mv "$usr/lib/optee-os-dev/vexpress-qemu_armv8a" kit
    mv "$usr"/include/{protobuf-c,zlib.h} "$(find "$usr/include" -name zconf.h)" include
    mv "$usr"/lib/aarch64-linux-gnu/lib{protobuf-c,z}.a lib
    mv source/{include,library} mbedtls
    cat debian/.packages source/.packages >packages
    rm -rf debian source
}

cached "tee/sdk-$(key_of client/tee/image/sdk.sh)" fetch
