#!/usr/bin/env bash
# Installs teeth in both ways that the README gives, and runs it outside the checkout. `go install` gets the last commit.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
module=github.com/proof-of-teeth/teeth
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir archive
tar -xzf "$root/dist/teeth-$(go env GOOS)-$(go env GOARCH).tar.gz" -C archive
git clone --quiet --bare "$root" teeth.git
GOBIN=$work/installed GOPRIVATE=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/teeth.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	GIT_ALLOW_PROTOCOL=file go install "$module/cmd/teeth@$(git -C "$root" rev-parse HEAD)"
for way in archive installed; do
	"$way/teeth" version | sed -n 1p
	"$way/teeth" run provenance
done
