#!/usr/bin/env bash
# Usage: reference.sh
#
# Rewrites the sections of docs/commands.md from the built commands' own help. The man pages are
# made from that file, and a test fails while it is out of date. With --print, changes nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=${CODY_BUILD:-build}/bin
fence='```'

# section TITLE SUMMARY COMMAND...
section() {
    printf '\n## %s\n\n%s.\n\n%s\n' "$1" "${2^}" "$fence"
    "${@:3}" --help | sed 's/ *$//'
    echo "$fence"
}

print_reference() {
    local name summary
    sed '/^## cody$/,$d' docs/commands.md | sed '$d'
    section cody 'record GPU workloads in a cloud, and replay them without a GPU stack' "$bin/cody"
    "$bin/cody" --help | grep '^  [a-z]' | LC_ALL=C sort | while read -r name summary; do
        section "cody $name" "$summary" "$bin/cody" "$name"
    done
    section gpushimd 'own a GPU, and record and replay on it for local programs' "$bin/gpushimd"
}

reference=$(print_reference)
if [[ ${1:-} == --print ]]; then echo "$reference"; else echo "$reference" >docs/commands.md; fi
