#!/bin/sh
# Makes the archive of a new schema version from the project's fixtures, and records what reins
# shows of it. Run it from the project's root, after `make build`. It needs sqlite3 and git.
set -eu
reins=$PWD/bin/reins fixtures=$PWD/internal/agent/all/testdata
target=$PWD/store/testdata/v$($reins version --json | sed 's/.*"schema":\([0-9]*\).*/\1/')
mkdir "$target" # a released one is never made again
home=/tmp/reins-fixture
mkdir "$home"
trap 'rm -rf "$home"' EXIT
cd "$home"
reins() { env -i HOME=$home PATH=/usr/bin:/bin TZ=UTC "$reins" "$@"; }

for fixture in claude/compact claude/fork claude/subagent codex/legacy codex/tools gemini/older hermes/current muse/written \
	openclaw/database opencode/before-the-journal pi/written; do
	cp -R "$fixtures/$fixture/." .
done
mkdir named
for fixture in adk/database-v1 agent-framework/written managed-agents/sessions openai-agents/advanced text/plain; do
	cp -R "$fixtures/$fixture/." named
done
find . -name '*.sql' | while read -r script; do
	sqlite3 "${script%.sql}" <"$script" >/dev/null
	rm "$script"
done
reins index named

reins note a7738f7b 'compacted too early' --at 2
reins note a7738f7b --bookmark
reins guard a7738f7b --token-budget 2M --on-repeats steer >/dev/null
reins forget 5c453669 --yes
echo '{"kind":"prompt","text":"Update the prices"}' | reins emit --session nightly
reins steer nightly 'Skip the west region' --timeout 0
reins inbox nightly
mkdir work
echo 'Make the file' | (cd work && reins run --prompt-file - --done 'test -f made' --agent-command 'touch made; echo made it')
reins doctor --backup "$target/reins.db"

show() {
	echo "\$ $*"
	reins --db reins.db --cached --json "$@"
}
cp "$target/reins.db" .
rm -r ./.[a-z]* named
{
	show sessions
	show usage --by model
	show search test --limit 0
	show search kind:note
	show guard a7738f7b
	show actions
	show runs
	reins --db reins.db --cached --json sessions | sed 's/^{"id":"\([^"]*\)","agent":"\([^"]*\)".*/\2:\1/' | while read -r session; do
		echo "\$ export $session"
		reins --db reins.db --cached export "$session" --format raw | sha256sum | cut -d' ' -f1
	done
} >"$target/shown.txt"
