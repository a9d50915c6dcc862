# shellcheck shell=bash
# What the scripts of the guest image share. They source this file.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
umask 022

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/cody
# shellcheck disable=SC2034 # for the scripts
suite=trixie

die() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

# key_of PATH...: a short digest of the names and contents of files and folders of this tree.
key_of() {
    (cd "$root" && find "$@" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum | cut -c-16)
}

# cached NAME FUNCTION: prints the cache's folder NAME, which `FUNCTION FOLDER` fills if it is
# missing. It appears complete or not at all, and concurrent callers share the work.
cached() {
    local folder=$cache/$1
    if [[ ! -d $folder ]]; then
        mkdir -p "$(dirname "$folder")"
        (
            exec 9>"$folder.lock"
            flock 9
            [[ ! -d $folder ]] || exit 0
            rm -rf "$folder.new"
            mkdir "$folder.new"
            trap 'rm -rf "$folder.new"' EXIT
            "$2" "$folder.new"
            mv -T "$folder.new" "$folder"
            rm "$folder.lock"
        ) >&2
    fi
    touch "$folder"
    echo "$folder"
}
