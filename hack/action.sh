#!/usr/bin/env bash
# The last step of action.yml. Each line of its inputs is one argument, so that no input is read as shell.
words=(run)
while IFS= read -r word; do
	[ -z "$word" ] || words+=("$word")
done <<<"$SUITES"$'\n'"$FLAGS"
[ -z "$MERGE" ] || words=(merge "$MERGE")
"$1" "${words[@]}" --out "$OUT"
status=$?
[ $status = 2 ] || cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
exit $status
