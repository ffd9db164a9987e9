# The first process of a sandbox's namespaces. When its input closes it ends,
# and the kernel takes every process, mount and link in them along.
set -eu
node=$1 gateway=$2 pods=$3

mount -t tmpfs tmpfs /run
mount -t sysfs sysfs /sys
mount -t bpf bpf /sys/fs/bpf
mkdir -p /run/bin /run/tmp /run/cilium/cgroupv2
# Finding no mount here, the agent would mount the host's cgroups and attach programs to them.
mount -t tmpfs tmpfs /run/cilium/cgroupv2
# The agent writes host-wide sysctls, one of them irreversibly. Only these two folders belong to this namespace.
for own in /proc/sys/net/ipv4 /proc/sys/net/ipv6; do
	[ ! -d $own ] || mount --bind $own $own
done
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys

# The only route leads into a dead end, which plays the outside world.
ip link set lo up
ip netns add outside
ip link add eth0 type veth peer name eth0 netns outside
ip address add "$node/30" dev eth0
ip link set eth0 up
ip route add default via "$gateway"
ip -n outside -batch - <<EOF
link set lo up
address add $gateway/30 dev eth0
link set eth0 up
route add $pods via $node
EOF
echo 1 >/proc/sys/net/ipv4/ip_forward

echo ready
read -r _ || true
