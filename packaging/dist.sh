#!/bin/sh
# Usage: dist.sh OS/ARCH...
# Writes to dist/ an archive for each platform, to unpack into /usr/local, a .deb for each Linux one,
# and their checksums. It needs bin/reins, and dpkg-deb for Linux.
set -eu
umask 022
version=$(git describe --tags --exact-match 2>/dev/null | sed 's/^v//')
version=${version:-0.$(git log -1 --format=%cd --date=format:%Y%m%d).$(git rev-list --count HEAD)}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

deb() {
	root=$stage/deb-$arch
	mkdir -p "$root/DEBIAN" "$root/usr/lib"
	cp -R "$tree/bin" "$root/usr/"
	packaging/share.sh "$root/usr" /usr/bin linux "$arch"
	mv "$root/usr/share/systemd" "$root/usr/lib/"
	mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
	gzip -9n "$root/usr/share/man/man1/reins.1"
	cp -R "$tree/share/doc" "$root/usr/share/"
	cat >"$root/DEBIAN/control" <<-END
		Package: reins
		Version: $version
		Architecture: $arch
		Maintainer: $(git log -1 --format='%an <%ae>')
		Section: utils
		Priority: optional
		Recommends: tmux
		Description: watch, search and steer long-running AI agents
	END
	dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/reins_${version}_$arch.deb" >/dev/null
}

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=reins_${version}_${os}_$arch
	tree=$stage/$name
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch "${GO:-go}" build -trimpath -ldflags '-s -w' -o "$tree/bin/reins" .
	packaging/share.sh "$tree" /usr/local/bin "$os" "$arch"
	cp -R README.md CONTRIBUTING.md docs "$tree/share/doc/reins/"
	mkdir "$tree/share/doc/reins/screenshots"
	cp screenshots/*.png screenshots/*.gif "$tree/share/doc/reins/screenshots/"
	tar -czf "dist/$name.tar.gz" --numeric-owner --owner=0 --group=0 -C "$stage" "$name"
	[ "$os" != linux ] || deb
done
(cd dist && sha256sum reins_* >SHA256SUMS)
ls dist
