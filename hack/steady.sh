#!/usr/bin/env bash
# Runs a suite again and again while every core is busy, and fails unless each run passes with the same evidence.
#   hack/steady.sh SUITE RUNS
set -euo pipefail
work=$(mktemp -d)
load=()
trap 'kill "${load[@]}"; rm -rf "$work"' EXIT
for _ in $(seq "$(nproc)"); do
	timeout 2h sha256sum /dev/zero &
	load+=($!)
done
for run in $(seq "$2"); do
	bin/teeth run "$1" --out "$work" >"$work/said" 2>&1 || { cat "$work/said" && exit 1; }
	jq 'del(.. | .volatile?)' "$work/evidence.json" >"$work/$run"
	diff "$work/1" "$work/$run"
done
echo "$2 runs of $1 gave the same evidence"
