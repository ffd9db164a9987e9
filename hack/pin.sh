#!/bin/sh
# Writes the pin of a component: hack/pin.sh NAME MODULE VERSION PACKAGE...
#   hack/pin.sh kube-apiserver-1.37 k8s.io/kubernetes v1.37.2 cmd/kube-apiserver
# PACKAGE is a main package, relative to the module. A component that is assembled
# from libraries has none: its main.go is NAME.main among the pins. The probe's source is in fixtures.
set -eu
name=$1 module=$2 version=$3
shift 3
pins=$(cd "$(dirname "$0")/../clusters/components/pins" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
if [ "$name" = probe ]; then
	go mod init github.com/proof-of-teeth/teeth
	mkdir fixtures && cp -R "$pins/../../../fixtures/probe" fixtures
else
	go mod init "pins/$name"
fi
go mod edit -require "$module@$version"

# A dependency's replace lines do not count, so repeat them. Kubernetes points
# its staging modules at folders; they are published as v0.MINOR.PATCH.
theirs=$(cd / && go mod download -json "$module@$version" | sed -n 's/.*"GoMod": "\(.*\)",/\1/p')
sed -n 's/^replace //; /=>/p' "$theirs" | sed 's|//.*||; s/ v[^ ]* =>/ =>/' | while read -r old _ new newVersion; do
	case $new in
	./staging/*) go mod edit -replace "$old=$old@v0.${version#v1.}" ;;
	./* | ../*) ;;
	?*) go mod edit -replace "$old=$new@$newVersion" ;;
	esac
done

for package; do go mod edit -tool "$(echo "$module/$package" | sed 's|/\.$||')"; done
if [ -f "$pins/$name.main" ]; then
	cp "$pins/$name.main" main.go
	# Libraries that are released together with the module get its version.
	for library in $(go list -e -f '{{join .Imports " "}}' . | tr ' ' '\n' | grep '\.'); do
		if go list -m "$library@$version" >/dev/null 2>&1; then go mod edit -require "$library@$version"; fi
	done
fi
go mod tidy -e
cp go.mod "$pins/$name.mod"
cp go.sum "$pins/$name.sum"
