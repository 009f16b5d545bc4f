#!/bin/sh
# Usage: archive.sh RELEASED_BINARY CASE_FOLDER...
# Keeps what a release makes of each case's logs, for TestCasesInAReleasedArchive. It needs Python 3.
set -eu
release=$1 home=/tmp/reins-case
shift
mkdir "$home"
trap 'rm -rf "$home"' EXIT
for case; do
	cp -R "$case/home/." "$home"
	find "$home" -name '*.db.sql' -exec python3 -c \
		'import sqlite3, sys; sqlite3.connect(sys.argv[1][:-4]).executescript(open(sys.argv[1]).read())' {} \;
	env -i HOME=$home "$release" index
	env -i HOME=$home "$release" doctor --backup "$home/released.db"
	gzip -9n <"$home/released.db" >"$case/released.db.gz"
	find "$home" -mindepth 1 -delete
done
