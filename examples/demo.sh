#!/usr/bin/env bash
# Trains a classifier, records it over a simulated cellular link, stops the cloud, and replays it on
# real test images. `./dev demo` runs this after the build. All that it makes stays in build/demo.
set -euo pipefail
examples=$(realpath "$(dirname "$0")")
build=$(realpath "${CODY_BUILD:-$examples/../build}")
PATH=$build/bin:$PATH
mkdir -p "$build/demo"
cd "$build/demo"
export CODY_HOME=$PWD/home

show() {
    echo "\$ $*"
    "$@"
}

# figure FILE NAME: a number from --stats.
figure() {
    sed -n "s/.*\"$2\":\s*\([0-9.]*\).*/\1/p" "$1"
}

echo "== Training a small classifier on Fashion-MNIST"
[[ model.onnx -nt $examples/train_fashion.py ]] || /usr/bin/python3 "$examples/train_fashion.py" .

echo
echo "== Recording it: a cloud VM runs Mesa and panfrost on this side's GPU, a simulated Mali-G57"
coproc cloud { exec cody serve --listen 127.0.0.1:0 2>cloud.log; }
cloud_pid=$!
trap 'kill "$cloud_pid"' EXIT
read -r _ _ address <&"${cloud[0]}" || {
    trap - EXIT
    tail -n 1 cloud.log >&2
    exit 1
}
# The baseline runs on loopback, to keep the demo short. It also gives the cloud its history.
show cody record model.onnx -o naive.cody --cloud "$address" --mode naive --stats naive.json
show cody record model.onnx -o model.cody --cloud "$address" --link cellular --fresh --stats fast.json

echo
echo "== Stopping the cloud, which has seen no weight and no image"
trap - EXIT
kill "$cloud_pid"
wait "$cloud_pid"

echo
echo "== Replaying offline. Each image is named after its true class"
show cody replay model.cody --weights model.onnx --input images --labels labels.txt --output-dir out

naive=$(figure naive.json blocking_round_trips) fast=$(figure fast.json blocking_round_trips)
echo
echo "Blocking round trips: $fast in place of $naive, which saves $((naive - fast))," \
    "or $(((naive - fast) / 20)) s at the link's 50 ms."
LC_ALL=C printf 'The recording took %.1f s over that link, and has %d bytes.\n' \
    "$(figure fast.json seconds)" "$(figure fast.json recording_bytes)"
