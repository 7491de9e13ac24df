#!/usr/bin/env bash
# A real node: kubelet and containerd in a QEMU guest, which reaches only the API server and a registry.
#   node.sh build                        makes QEMU and the guest's disk, unless they are made; needs root
#   node.sh boot DIR REGISTRY KUBELET    becomes the QEMU of a node that joins cluster.sh's DIR. REGISTRY
#                                        is a registry's port on loopback, and KUBELET a free one
# DIR gets console.log, from the kernel, containerd and the kubelet, and busybox.tar, an image's layer.
set -euo pipefail
guest=${CELPACK_TOOLS:-/opt/celpack-tools}/guest

# unpack SUITE PACKAGES ROOT: runs no package's scripts, and leaves the host's packages alone.
unpack() {
  mmdebstrap --quiet --mode=unshare --variant=extract --skip=output/dev --include="$2" \
    --aptopt='Acquire::Check-Valid-Until "false"' --aptopt='Acquire::Check-Date "false"' "$1" "$3"
}

build() {
  mkdir -p "$guest"
  exec 9>"$guest.lock"; flock 9
  local recipe; recipe=$({ declare -f unpack build; kubelet --version; } | sha256sum)
  if [ "$(cat "$guest/recipe" 2>/dev/null)" = "$recipe" ]; then return; fi
  local root=$guest/root base=$guest/base
  rm -rf "${guest:?}"/*
  unpack trixie qemu-system-x86 "$guest/qemu"
  # Image volumes need containerd 2.1, which is in forky. The kernel boots from NVMe unaided;
  # tiny-initramfs is only the smallest way to meet its dependency.
  local packages=base-files,busybox-static,containerd,crun,containernetworking-plugins,mount,kmod
  unpack forky "$packages,linux-image-cloud-amd64,tiny-initramfs" "$root"
  cp "$(find "$root/boot" "$root/usr/lib/modules" -name 'vmlinuz*' -print -quit)" "$guest/vmlinuz"
  "$root/usr/lib64/ld-linux-x86-64.so.2" --library-path "$root/usr/lib/x86_64-linux-gnu" \
    "$root/usr/sbin/depmod" -b "$root" "$(ls "$root/usr/lib/modules")"
  cp "$root/usr/bin/busybox" "$guest/busybox"
  cp -L "$(command -v kubelet)" "$root/usr/bin/kubelet"
  mkdir -p "$base"/{bin,etc}; mkdir -m 1777 "$base/tmp"; cp "$guest/busybox" "$base/bin"
  for a in $("$guest/busybox" --list | grep -vx busybox); do
    ln -s busybox "$base/bin/$a"
    [ -e "$root/usr/bin/$a" ] || [ -e "$root/usr/sbin/$a" ] || ln -sf busybox "$root/usr/bin/$a"
  done
  echo root:x:0:0::/root:/bin/sh | tee "$base/etc/passwd" >"$root/etc/passwd"
  : >"$root/etc/resolv.conf"; rm -f "$root/etc/hostname"
  # The second disk is a tar that `boot` writes, so a change to the guest's setup needs no new build.
  printf '#!/bin/sh\n/sbin/modprobe virtio_blk && tar -xf /dev/vda -C / && exec sh /etc/node/boot\n' >"$root/init"
  chmod +x "$root/init"
  tar -C "$base" --owner 0 --group 0 -cf "$guest/busybox.tar" .
  mke2fs -q -t ext4 -O ^has_journal -d "$root" "$guest/root.img" 8G >/dev/null
  rm -rf "$root" "$base"
  echo "$recipe" >"$guest/recipe"
}

# In the guest, 10.0.0.1:443 (the `kubernetes` Service) is the API server and 10.0.1.1:5000 the
# registry. QEMU forwards both, so there is no kube-proxy; proxy ARP gets its answers to the pods.
configure() {
  local etc=$dir/guest/etc
  mkdir -p "$etc"/{node,cni/net.d,containerd/certs.d/_default}
  cp "$dir/ca.crt" "$etc/node"
  sed "s|$(cat "$dir/server")|https://10.0.0.1|; s|$dir/ca.crt|/etc/node/ca.crt|" "$dir/admin.kubeconfig" >"$etc/node/kubeconfig"
  openssl rand -hex 16 >"$etc/machine-id"
  echo '127.0.0.1 localhost' >"$etc/hosts"
  cat >"$etc/node/boot" <<'SH'
export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs run /run; mkdir -p /dev/pts /dev/shm; mount -t devpts pts /dev/pts; mount --make-rshared /
modprobe -a virtio_net overlay bridge veth
ip link set lo up; ip link set eth0 up; ip addr add 10.0.2.15/24 dev eth0; ip route add default via 10.0.2.2
sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.eth0.proxy_arp=1 net.ipv4.neigh.eth0.proxy_delay=0
containerd --log-level warn &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done
kubelet --config /etc/node/kubelet.yaml --kubeconfig /etc/node/kubeconfig --hostname-override localhost --node-ip 10.0.2.15
poweroff -f
SH
  cat >"$etc/node/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: $kubelet
authentication: {x509: {clientCAFile: /etc/node/ca.crt}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
runtimeRequestTimeout: 10m
makeIPTablesUtilChains: false
featureGates: {ImageVolume: true}
YAML
  cat >"$etc/containerd/config.toml" <<'TOML'
version = 3
[plugins.'io.containerd.cri.v1.images']
pinned_images.sandbox = 'pause:latest'
registry.config_path = '/etc/containerd/certs.d'
[plugins.'io.containerd.cri.v1.runtime']
cni.bin_dirs = ['/usr/lib/cni']
containerd.runtimes.runc = {runtime_type = 'io.containerd.runc.v2', options = {BinaryName = 'crun'}}
TOML
  # Whatever host an image names, it is pulled from our registry.
  echo "server = 'http://10.0.1.1:5000'" >"$etc/containerd/certs.d/_default/hosts.toml"
  cat >"$etc/cni/net.d/10-pods.conflist" <<'JSON'
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.0.3.0/24"}}]}
JSON
  tar -C "$dir/guest" -cf "$dir/guest.tar" etc/node etc/machine-id etc/hosts etc/cni etc/containerd
}

boot() {
  local dir=$1 registry=$2 kubelet=$3 qemu=$guest/qemu/usr
  configure
  cp "$guest/busybox.tar" "$dir"
  # The node is named localhost and is dialled by that name, which QEMU forwards to the kubelet.
  local net=user,id=n,restrict=on,ipv6=off,net=10.0.0.0/16,host=10.0.2.2,dns=10.0.2.3,dhcpstart=10.0.2.15
  net+=",hostfwd=tcp:127.0.0.1:$kubelet-:$kubelet"
  net+=",guestfwd=tcp:10.0.0.1:443-cmd:$guest/busybox nc 127.0.0.1 $(sed 's/.*://' "$dir/server")"
  net+=",guestfwd=tcp:10.0.1.1:5000-cmd:$guest/busybox nc 127.0.0.1 $registry"
  # It is emulated, as CI has no KVM, and it dies with its parent, however that ends.
  TMPDIR=$dir exec setpriv --pdeathsig KILL \
    "$qemu/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" --library-path "$qemu/lib/x86_64-linux-gnu" \
    "$qemu/bin/qemu-system-x86_64" -L "$qemu/share/qemu" -L "$qemu/share/seabios" \
    -accel tcg -smp 2 -m 3072 -machine q35 -nodefaults -display none -no-reboot \
    -serial "file:$dir/console.log" -kernel "$guest/vmlinuz" \
    -append 'console=ttyS0 root=/dev/nvme0n1 rootwait rw devtmpfs.mount=1 init=/init panic=-1 quiet mitigations=off no_timer_check' \
    -drive "id=root,if=none,format=raw,snapshot=on,file=$guest/root.img" -device nvme,serial=node,drive=root \
    -drive "if=virtio,format=raw,readonly=on,file=$dir/guest.tar" \
    -netdev "$net" -device virtio-net-pci,netdev=n,romfile=
}

case ${1:-} in
  build) build ;;
  boot) boot "$(realpath -s "${2:?DIR}")" "${3:?REGISTRY}" "${4:?KUBELET}" ;;
  *) echo "usage: $0 build | boot DIR REGISTRY KUBELET" >&2; exit 2 ;;
esac
