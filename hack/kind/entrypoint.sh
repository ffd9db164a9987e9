#!/bin/sh
# Runs a command with the host's sysctls out of its reach. Docker, systemd, the kubelet and
# Cilium write some that are not namespaced, one of them irreversibly: those get private files.
set -eu
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for setting in kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes kernel/unprivileged_bpf_disabled \
	kernel/timer_migration vm/overcommit_memory vm/panic_on_oom; do
	private=/run/sysctl-$(basename $setting)
	if [ -f /proc/sys/$setting ]; then
		cat /proc/sys/$setting >"$private"
		mount --bind "$private" /proc/sys/$setting
	fi
done
export container=docker
exec "$@"
