#!/bin/sh
# Usage: share.sh FOLDER BINDIR OS ARCH
# Writes the man page, the licence notices, the completions and the service file of a platform under
# FOLDER/share, for a reins that will be in BINDIR. It needs bin/reins.
set -eu
share=$1/share bindir=$2 os=$3 arch=$4
write() { mkdir -p "$(dirname "$share/$1")" && cat >"$share/$1"; }

page=$(CGO_ENABLED=0 "${GO:-go}" run -trimpath ./packaging/man)
printf '%s\n' "$page" | write man/man1/reins.1
notices=$(CGO_ENABLED=0 "${GO:-go}" run -trimpath ./packaging/notices "$os" "$arch")
printf '%s\n' "$notices" | write doc/reins/NOTICES
bin/reins completion bash | write bash-completion/completions/reins
bin/reins completion zsh | write zsh/site-functions/_reins
bin/reins completion fish | write fish/vendor_completions.d/reins.fish
if [ "$os" = darwin ]; then
	sed "s|@BINDIR@|$bindir|" packaging/dev.reins.watch.plist | write reins/dev.reins.watch.plist
else
	sed "s|@BINDIR@|$bindir|" packaging/reins.service | write systemd/user/reins.service
fi
