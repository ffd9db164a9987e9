#!/usr/bin/env bash
# Assembles a kind node image from Debian, conda-forge and pinned Go modules, for places with no registry.
# The images of the control plane and of Cilium are inside it, and those of the engines lie beside it. It needs root, mmdebstrap, micromamba and jq, and no Docker.
#   hack/kind/images.sh FOLDER    writes the archives into FOLDER, and FOLDER/kind.yaml for TEETH_KIND
set -euo pipefail
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
here=$PWD/hack/kind pins=$PWD/clusters/components/pins
kubernetes=1.34.3
pinned() { sed -n "s|.*$2 v\([^ ]*\).*|\1|p" "$pins/$1.mod" | head -n 1; }
etcd=$(pinned etcd go.etcd.io/etcd/server/v3) coredns=$(pinned coredns github.com/coredns/coredns) cilium=$(pinned cilium github.com/cilium/cilium)
go mod download sigs.k8s.io/kind
kind=$(go list -m -f '{{.Dir}}' sigs.k8s.io/kind)
node=teeth.invalid/node:v$kubernetes-$({ basename "$kind" && cat "$here"/{images.sh,entrypoint.sh} "$pins"/{etcd,coredns,cilium,kyverno,gatekeeper}.mod; } | sha256sum | cut -c1-12)
if grep -qsF "$node" "$out/kind.yaml"; then exit 0; fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
step() { echo "images: $* ($SECONDS s so far)" >&2; }

# build PIN PACKAGE PROGRAM [FLAG]...
build() {
	mkdir -p "pin/$1"
	cp "$pins/$1.mod" "pin/$1/go.mod" && cp "$pins/$1.sum" "pin/$1/go.sum"
	[ ! -f "$pins/$1.main" ] || cp "$pins/$1.main" "pin/$1/main.go"
	CGO_ENABLED=0 go -C "pin/$1" build -trimpath -buildvcs=false -ldflags '-s -w' "${@:4}" -o "$work/$3" "$2"
}

# debian FOLDER PACKAGE,...
debian() {
	mmdebstrap --quiet --variant=essential --include="$2" --dpkgopt='path-exclude=/usr/share/'{doc,man,locale,info}'/*' trixie "$1"
}

# image FILE 'TAG...' CONFIG FOLDER...: an archive as `docker save` writes it, with a layer for each folder.
image() {
	local file=$1 tags=$2 config=$3 layers=() digests=()
	shift 3
	for folder; do
		[ -f "$folder.layer" ] || tar -C "$folder" --numeric-owner -cf "$folder.layer" .
		layers+=("$folder.layer") digests+=("sha256:$(sha256sum "$folder.layer" | cut -d' ' -f1)")
	done
	jq -n --arg arch "$(go env GOARCH)" --argjson config "$config" '{architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: $ARGS.positional},
		config: ({Env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"]} + $config)}' --args "${digests[@]}" >config.json
	jq -n --arg tags "$tags" '[{Config: "config.json", RepoTags: ($tags | split(" ")), Layers: $ARGS.positional}]' --args "${layers[@]}" >manifest.json
	tar -cf "$file" manifest.json config.json "${layers[@]}"
}

step Debian
debian base iptables,iproute2,ipset,conntrack,mount,clang-19
rm -rf base/usr/lib/gcc base/usr/lib/*/lib{c,m-*,mvec,asan,tsan,lsan,ubsan,hwasan}.a
ln -s clang-19 base/usr/bin/clang
debian node systemd,systemd-sysv,containerd,runc,containernetworking-plugins,catatonit,conntrack,iptables,nftables,iproute2,ethtool,mount,kmod,procps,ca-certificates,curl,jq

step Kubernetes
micromamba create -q -y -p "$work/conda" -c conda-forge "kubernetes-"{server,node,client}"=$kubernetes"
mkdir -p pods {plane,pause}/usr/local/bin
cp conda/bin/kube-{apiserver,controller-manager,scheduler,proxy} plane/usr/local/bin
cp conda/bin/kube{adm,let,ctl} node/usr/bin
cp node/usr/bin/catatonit pause/usr/local/bin
build etcd go.etcd.io/etcd/server/v3 plane/usr/local/bin/etcd
build coredns . coredns/coredns
image pods/plane.tar "$(echo registry.k8s.io/kube-{apiserver,controller-manager,scheduler,proxy}:v$kubernetes registry.k8s.io/etcd:"$etcd")" '{}' base plane
image pods/pause.tar teeth.invalid/pause:1 '{"Entrypoint": ["/usr/local/bin/catatonit", "-P"]}' pause
image pods/coredns.tar "registry.k8s.io/coredns/coredns:v$coredns" '{"Entrypoint": ["/coredns"]}' coredns

step Cilium
module=github.com/cilium/cilium
stamp="-s -w -X '$module/pkg/version.ciliumVersion=v$cilium module undated'"
build cilium $module/daemon cilium/usr/bin/cilium-agent -ldflags "$stamp"
build cilium $module/cilium-dbg cilium/usr/bin/cilium-dbg -ldflags "$stamp"
build cilium $module/plugins/cilium-cni cilium/opt/cni/bin/cilium-cni -ldflags "$stamp"
build cilium $module/operator cilium/usr/bin/cilium-operator-generic -ldflags "$stamp" -tags ipam_provider_operator
source=$(go -C pin/cilium list -m -f '{{.Dir}}' $module)
mkdir -p cilium/var/lib/cilium
cp -R --no-preserve=mode "$source/bpf" cilium/var/lib/cilium
rm -r cilium/var/lib/cilium/bpf/tests
install "$source"/plugins/cilium-cni/*.sh "$source/images/cilium/init-container.sh" cilium
image pods/cilium.tar "teeth.invalid/cilium:v$cilium" '{}' base cilium

step the engines
# engine PROGRAM PIN PACKAGE [FLAG]...
engine() {
	build "$2" "$3" "$1/$1" "${@:4}"
	image "$out/$1.tar" "teeth.invalid/$1:1" "{\"Entrypoint\": [\"/$1\"]}" "$1"
	engines+="  $1: {image: \"teeth.invalid/$1:1\", archive: $1.tar}"$'\n'
}
engines=
for program in kyverno background-controller reports-controller; do engine $program kyverno github.com/kyverno/kyverno/cmd/$program; done
module=github.com/open-policy-agent/gatekeeper/v3
engine gatekeeper gatekeeper $module -ldflags "-s -w -X $module/pkg/version.Version=v$(pinned gatekeeper $module)"

step the node
cp -R --no-preserve=mode "$kind/images/base/files/." node
chmod +x node/usr/local/bin/* node/kind/bin/*
install "$here/entrypoint.sh" node/usr/local/bin/confined
printf v$kubernetes >node/kind/version
mkdir -p node/etc/kubernetes/manifests node/opt/cni node/usr/lib/modules
ln -s /usr/lib/cni node/opt/cni/bin
ln -s /usr/bin/containerd node/usr/local/bin
sed -i 's|sandbox_image = .*|sandbox_image = "teeth.invalid/pause:1"|; s|restrict_oom_score_adj = false|restrict_oom_score_adj = true|' node/etc/containerd/config.toml
echo ReadKMsg=no >>node/etc/systemd/journald.conf
rm -f node/etc/systemd/system/*.wants/* node/usr/lib/systemd/system/{multi-user,local-fs,basic}.target.wants/*
mv pods node
# shellcheck disable=SC2016
unshare --mount --net --pid --fork --kill-child chroot node bash -ec '
	mount -t proc proc /proc
	systemctl --quiet enable kubelet containerd
	systemctl --quiet mask systemd-binfmt systemd-modules-load systemd-tmpfiles-setup
	ctr oci spec | jq "del(.process.rlimits)" >/etc/containerd/cri-base.json
	echo "{version = 2, disabled_plugins = [\"io.containerd.grpc.v1.cri\"]}" | tr -d "{}" | tr , "\n" >/pods/config.toml
	containerd --config /pods/config.toml --log-level error &
	for archive in /pods/*.tar; do ctr --connect-timeout 1m --namespace k8s.io images import --no-unpack "$archive" >/dev/null; done
	kill $! && wait
'
rm -rf node/pods node/run/containerd
image "$out/node.tar" "$node" '{"Entrypoint": ["/usr/local/bin/confined", "/usr/local/bin/entrypoint", "/sbin/init"], "StopSignal": "SIGRTMIN+3"}' node

cat >"$out/kind.yaml" <<SETTINGS
image: $node
archive: node.tar
engines:
${engines%?}
kubeadm:
  - kind: ClusterConfiguration
    dns: {imageTag: v$coredns}
    etcd: {local: {imageTag: $etcd}}
cilium:
  image: {override: "teeth.invalid/cilium:v$cilium", pullPolicy: Never}
  operator: {image: {override: "teeth.invalid/cilium:v$cilium", pullPolicy: Never}}
  # The image has no Envoy, and none of the programs that change the host's cgroups and sysctls.
  envoy: {enabled: false}
  extraConfig: {disable-envoy-version-check: "true"}
  sysctlfix: {enabled: false}
  cgroup: {autoMount: {enabled: false}}
  securityContext:
    capabilities:
      ciliumAgent: [CHOWN, KILL, NET_ADMIN, NET_RAW, IPC_LOCK, SYS_ADMIN, DAC_OVERRIDE, FOWNER, SETGID, SETUID]
      cleanCiliumState: [NET_ADMIN, SYS_ADMIN]
SETTINGS
step done
