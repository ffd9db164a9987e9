#!/usr/bin/env bash
# Runs a verbose `go test`, and fails if it skipped a test. Public corpora may be absent, unless TEETH_CORPORA names them.
set -euo pipefail
log=$(mktemp)
trap 'rm -f "$log"' EXIT
"$@" | tee "$log" | grep -v -e '^=== ' -e 'no test' -e '^ .*--- PASS' -e '^PASS$'
skips=$(grep -e '--- SKIP' "$log" || true)
[ -n "${TEETH_CORPORA:-}" ] || skips=$(grep -v TEETH_CORPORA <<<"$skips" || true)
if [ -n "$skips" ]; then
	printf 'a skip counts as a failure here:\n%s\n' "$skips" >&2
	exit 1
fi
