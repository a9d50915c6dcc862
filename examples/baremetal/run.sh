#!/usr/bin/env bash
# Usage: run.sh ROOT RECORDING WEIGHTS INPUT OUTPUT
#
# Replays a recording for sim:g57-mt8192 on QEMU's arm64 machine, with no OS. ROOT is the key of the
# cloud to trust, in hex. WEIGHTS comes from `cody pack`; INPUT and OUTPUT are a tensor's raw bytes.
set -euo pipefail

if (($# != 5)) || [[ ! $1 =~ ^[0-9a-fA-F]{64}$ ]]; then
    sed -n '2s/^# //p' "$0" >&2
    exit 2
fi
program=$(realpath "${CODY_BUILD:-$(dirname "$0")/../../build}")/examples/baremetal.elf
if [[ ! -f $program ]]; then
    echo "run.sh: first run: cmake --build build --target baremetal" >&2
    exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

basenc --base16 -d <<<"${1^^}" >"$work/root"
cp -- "$2" "$work/recording"
cp -- "$3" "$work/weights"
cp -- "$4" "$work/input"
env -C "$work" qemu-system-aarch64 -M virt -cpu cortex-a72 -m 1024 -nodefaults -display none \
    -semihosting -kernel "$program"
cp -- "$work/output" "$5"
