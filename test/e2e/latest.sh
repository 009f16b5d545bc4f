#!/bin/sh
# Runs a `go test -v` command of the scenarios against each agent's newest release, and ends with a table.
log=$(mktemp) || exit
trap 'rm -f "$log" "$log.status"' EXIT
{ REINS_E2E_LATEST=1 "$@"; echo $? >"$log.status"; } 2>&1 | tee "$log"
awk '
	$2 == "AGENT" { agent[$3] = $4; checked[$4] = $5; newest[$4] = $6 }
	$1 == "---" && ($3 in agent) {
		if ($2 == "PASS:") passed[agent[$3]]++
		if ($2 == "FAIL:") failed[agent[$3]] = failed[agent[$3]] " " $3
	}
	END {
		print "\n| Package | Checked | Newest | Passed | Failed |\n|---|---|---|---|---|"
		fflush()
		for (name in checked) printf "| %s | %s | %s | %d |%s |\n", name, checked[name], newest[name], passed[name], failed[name] | "sort"
	}' "$log"
exit "$(cat "$log.status")"
