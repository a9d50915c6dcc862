#!/usr/bin/env bash
# Usage: sign.sh KIT NAME UUID KEY
#
# Signs NAME.elf. Leaves NAME.ta, and in NAME.measurement the digest by which the core will know it.
set -euo pipefail
kit=$1 name=$2

/usr/bin/python3 "$kit/scripts/sign_encrypt.py" sign-enc --uuid "$3" --key "$4" --ta-version 0 \
    --in "$name.elf" --out "$name.ta"
# The signed header has the digest after 20 bytes. Of the key, only its size has gone into it.
od -An -v -tx1 -j20 -N32 -w32 "$name.ta" | tr -d ' ' >"$name.measurement"
