#!/bin/sh
# Fails, and says how to get them, if programs that `make conformance` needs are missing.
set -eu
PATH=$PATH:/usr/sbin:/sbin
status=0
lacks() {
	echo "make conformance needs $1" >&2
	status=1
}
for need in ip:iproute2 iptables:iptables bpftool:bpftool sysctl:procps bash:bash jq:jq docker:docker.io mmdebstrap:mmdebstrap chromium:chromium; do
	command -v "${need%:*}" >/dev/null || lacks "${need%:*}: apt-get install ${need#*:}"
done
command -v act >/dev/null || lacks "act 0.2.87: go install github.com/nektos/act@v0.2.87, or conda-forge's package"
command -v micromamba >/dev/null || lacks "micromamba, for the programs of a kind node"
sandbox=$(bin/teeth doctor | sed -n 's/^missing  *sandbox  *//p')
[ -z "$sandbox" ] || lacks "a sandbox, and $sandbox"
exit $status
