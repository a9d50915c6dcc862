#!/usr/bin/env bash
# Usage: link.sh KIT NAME OBJECT...
#
# Links a trusted application as the kit's own makefiles would. Leaves NAME.elf and NAME.map.
set -euo pipefail
kit=$1 name=$2
shift 2
tools=aarch64-linux-gnu

$tools-cpp -P -DARM64=1 "$kit/src/ta.ld.S" -o "$name.lds"
echo '{ __elf_phdr_info; trace_ext_prefix; trace_level; ta_head; };' >"$name.exports"
$tools-ld -e __ta_entry -pie -T "$name.lds" "-Map=$name.map" --sort-section=alignment \
    -z max-page-size=4096 --gc-sections --dynamic-list "$name.exports" -o "$name.full" \
    --start-group "$@" "$kit"/lib/lib{utee,utils}.a "$($tools-gcc -print-libgcc-file-name)" --end-group
$tools-objcopy --strip-unneeded "$name.full" "$name.elf"
