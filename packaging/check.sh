#!/bin/sh
# Installs reins outside the checkout in each way that a user can, and runs the main job with each:
# real Claude Code is found, read, searched and steered. Linux only.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

make dist PLATFORMS="linux/$(go env GOARCH)"
(cd dist && sha256sum -c SHA256SUMS)
mkdir "$scratch/archive"
tar -xzf dist/*.tar.gz --strip-components 1 -C "$scratch/archive"
dpkg-deb --extract dist/*.deb "$scratch/deb"
git clone -q "file://$PWD" "$scratch/source"
make -C "$scratch/source" install PREFIX="$scratch/clone"
rm -rf "$scratch/source"

cmp "$scratch/archive/bin/reins" "$scratch/deb/usr/bin/reins"
grep -qx 'ExecStart=/usr/bin/reins watch' "$scratch/deb/usr/lib/systemd/user/reins.service"
for picture in $(grep -o 'screenshots/[^"]*' README.md); do
	cmp "$picture" "$scratch/deb/usr/share/doc/reins/$picture"
done
# The notices name each module that the binary itself says that it holds, at its version.
for prefix in "$scratch/archive" "$scratch/deb/usr" "$scratch/clone"; do
	notices=$prefix/share/doc/reins/NOTICES
	go version -m "$prefix/bin/reins" | awk '$1 == "dep" { print "======== " $2 " " $3 }' >"$scratch/modules"
	grep -q modernc.org/sqlite "$scratch/modules"
	if grep -vxFf "$notices" "$scratch/modules"; then
		echo "$notices lacks the modules above" >&2
		exit 1
	fi
	grep -q 'The Go Authors' "$notices"
	grep -q pi-ai "$notices"
done
for prefix in "$scratch/archive" "$scratch/clone"; do
	grep -q 'reins steer' "$prefix/share/man/man1/reins.1"
	grep -q __complete "$prefix/share/bash-completion/completions/reins"
	REINS_BIN=$prefix/bin/reins CGO_ENABLED=0 go test -vet=off -trimpath -tags e2e -count 1 -run '^TestTheMainJob$' ./test/e2e
done
