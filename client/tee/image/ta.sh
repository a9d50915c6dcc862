#!/usr/bin/env bash
# Usage: ta.sh [--configure] [-DSETTING=VALUE...]
#
# Builds the trusted application and prints its folder: tee/ in $CODY_BUILD or build/.
# client/tee/ta/CMakeLists.txt has the settings. --configure only prepares what lint needs.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../../../cloud/image/common.sh"
build=$(cd "$root" && realpath -m "${CODY_BUILD:-build}")
target=all
if [[ ${1:-} == --configure ]]; then
    target=generated/proto/net/wire.pb-c.h
    shift
fi
sdk=$("$root/client/tee/image/sdk.sh")

mkdir -p "$build/tee" "$build/lint/tee"
exec 9>"$build/tee/lock"
flock 9
if [[ ! -f $build/tee/build.ninja ]] || ! grep -qF "=$sdk" "$build/tee/CMakeCache.txt"; then
    set -- --fresh "-DCODY_SDK=$sdk" "$@"
fi
(($# == 0)) || cmake -S "$root/client/tee/ta" -B "$build/tee" -G Ninja "$@" >&2
cmake --build "$build/tee" --target "$target" >&2
ln -sf ../../tee/compile_commands.json "$build/lint/tee"
[[ $target == all ]] || "$root/client/tee/image/core.sh" --database "$build/lint/core"
echo "$build/tee"
