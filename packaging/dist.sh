#!/usr/bin/env bash
# Builds what is released into dist/. `make dist` runs it, with requirements/dist.txt on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=$(<clients/python/stillframe/VERSION)
name=stillframe-$version-$(go env GOOS)-$(go env GOARCH)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf dist
mkdir -p dist "$work/$name/completions"

# The archive.
binary=$work/$name/stillframe
go build -trimpath -ldflags='-s -w' -o "$binary" ./server/cmd/stillframe
cp -r LICENSE README.md CHANGELOG.md docs examples/stillframe.yaml packaging/stillframe.service "$work/$name"
"$binary" completion bash >"$work/$name/completions/stillframe.bash"
"$binary" completion zsh >"$work/$name/completions/_stillframe"
"$binary" completion fish >"$work/$name/completions/stillframe.fish"
tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --file "dist/$name.tar.gz" --directory "$work" "$name"

# The wheel for any platform, from a copy, since setuptools builds among the sources.
mkdir "$work/python"
cp -r LICENSE clients/python/{pyproject.toml,stillframe} "$work/python"
pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation --wheel-dir dist "$work/python"

# The same with the binary as a script. auditwheel gives it the tag that the binary's symbols call for.
wheel unpack --dest "$work" "dist/stillframe-$version-py3-none-any.whl"
unpacked=$work/stillframe-$version
install -D "$binary" "$unpacked/stillframe-$version.data/scripts/stillframe"
sed -i "s/^Tag: .*/Tag: py3-none-linux_$(uname -m)/; s/^Root-Is-Purelib: .*/Root-Is-Purelib: false/" "$unpacked"/*.dist-info/WHEEL
wheel pack --dest-dir "$work" "$unpacked"
auditwheel repair --wheel-dir dist "$work"/*.whl

cd dist
sha256sum -- * >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" .
