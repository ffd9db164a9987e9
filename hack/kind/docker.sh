#!/usr/bin/env bash
# Runs a command with a Docker daemon. Where none answers, it starts one of its own in namespaces
# with no route out, which ends with the command. The command's Go modules must be at hand by then.
#   hack/kind/docker.sh DATA-FOLDER COMMAND...
set -euo pipefail
data=$1
shift
here=$(cd "$(dirname "$0")" && pwd)
if [ $$ != 1 ]; then
	if docker info >/dev/null 2>&1; then exec "$@"; fi
	trap 'find /sys/fs/cgroup -depth -type d -path "*/teeth-docker*" -delete' EXIT
	mkdir -p "$data"
	unshare --net --mount --pid --fork --mount-proc --kill-child "$0" "$(cd "$data" && pwd)" "$@"
	exit
fi

ip link set lo up
mount -t tmpfs tmpfs /run
mount --make-rshared /
# A host may lack CAP_SYS_RESOURCE, and runc refuses to grant what it lacks. Nothing here needs it, so it is never asked for.
cat >/run/teeth-runc <<'RUNTIME'
#!/bin/sh
for word; do
	case $before in
	--bundle) sed -i 's/"CAP_SYS_RESOURCE",//g' "$word/config.json" ;;
	--process) sed -i 's/"CAP_SYS_RESOURCE",//g' "$word" ;;
	esac
	before=$word
done
exec runc "$@"
RUNTIME
chmod +x /run/teeth-runc
echo '{"deprecated-key-path": "/run/docker-key.json"}' >/run/docker.json
export DOCKER_HOST=unix:///run/docker.sock
"$here/entrypoint.sh" dockerd --config-file /run/docker.json --data-root "$data" --cgroup-parent /teeth-docker --oom-score-adjust 0 \
	--add-runtime teeth=/run/teeth-runc --default-runtime teeth >"$data.log" 2>&1 &
daemon=$!
trap 'kill $daemon && wait $daemon' EXIT
for _ in $(seq 600); do
	if docker info >/dev/null 2>&1; then
		"$@"
		exit
	fi
	kill -0 $daemon || break
	sleep 0.1
done
tail "$data.log" >&2
exit 1
