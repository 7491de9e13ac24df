#!/usr/bin/env bash
# A throwaway control plane on loopback: etcd + kube-apiserver, RBAC on, no nodes.
#   cluster.sh up DIR [BASEPORT]   uses BASEPORT (apiserver), +1 and +2 (etcd); default 16000
#   cluster.sh kcm DIR             adds kube-controller-manager
#   cluster.sh scheduler DIR       adds kube-scheduler
#   cluster.sh restart DIR         kills the API server and starts it again
#   cluster.sh backup DIR          copies etcd's data
#   cluster.sh restore DIR         starts etcd and the API server again, from that copy
#   cluster.sh down DIR            stops what was started, by pid
# APISERVER_FLAGS adds flags. NODE=1 prepares for a kubelet to join. Binaries come from PATH.
# DIR gets admin.kubeconfig, admin.token, ca.crt, server, *.log, *.pid.
set -euo pipefail
cmd=${1:?up|kcm|scheduler|restart|backup|restore|down}; dir=${2:?DIR}
mkdir -p "$dir"; dir=$(cd "$dir" && pwd)

start() { local n=$1; shift; nohup "$@" >"$dir/$n.log" 2>&1 </dev/null & echo $! >"$dir/$n.pid"; }
# A pid is ours only while its command line names DIR (pids get reused).
alive() { [ -f "$dir/$1.pid" ] && ps -ww -o args= -p "$(cat "$dir/$1.pid")" 2>/dev/null | grep -qF -- "$dir/"; }
k() { kubectl --kubeconfig "$dir/admin.kubeconfig" --cache-dir "$dir/cache" --request-timeout 5s "$@"; }

# The data is thrown away, so nothing needs a graceful stop.
stop() {
  if alive "$1"; then kill -9 "$(cat "$dir/$1.pid")"; fi
  while alive "$1"; do sleep 0.05; done
  rm -f "$dir/$1.pid"
}

down() { for n in scheduler kcm apiserver etcd; do stop $n; done; }

kcm() {
  start kcm kube-controller-manager --kubeconfig "$dir/admin.kubeconfig" --secure-port 0 \
    --leader-elect=false --service-account-private-key-file "$dir/sa.key" --root-ca-file "$dir/ca.crt"
}

scheduler() {
  start scheduler kube-scheduler --kubeconfig "$dir/admin.kubeconfig" --secure-port 0 --leader-elect=false
}

storage() {
  local port; port=$(sed 's/.*://' "$dir/server")
  local etcd=http://127.0.0.1:$((port + 1)) peer=http://127.0.0.1:$((port + 2))
  start etcd etcd --data-dir "$dir/etcd" --unsafe-no-fsync --log-level warn \
    --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
}

apiserver() {
  local port; port=$(sed 's/.*://' "$dir/server")
  local etcd=http://127.0.0.1:$((port + 1))
  # Without a node, tests make pods in namespaces that no controller has given an account.
  local pods=(--disable-admission-plugins ServiceAccount)
  if [ "${NODE:-0}" = 1 ]; then
    pods=(--feature-gates ImageVolume=true --kubelet-preferred-address-types Hostname
      --kubelet-client-certificate "$dir/tls.crt" --kubelet-client-key "$dir/tls.key")
  fi
  start apiserver kube-apiserver --etcd-servers "$etcd" --bind-address 127.0.0.1 --secure-port "$port" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
    --tls-cert-file "$dir/tls.crt" --tls-private-key-file "$dir/tls.key" \
    --token-auth-file "$dir/tokens.csv" --authorization-mode RBAC \
    --service-account-issuer "https://127.0.0.1:$port" --service-account-key-file "$dir/sa.key" \
    --service-account-signing-key-file "$dir/sa.key" --service-cluster-ip-range 10.0.0.0/24 \
    "${pods[@]}" ${APISERVER_FLAGS:-}
  local deadline=$((SECONDS + 240))
  until k get --raw /readyz >/dev/null 2>&1 && k get namespace default >/dev/null 2>&1; do
    sleep 0.3
    if ! alive apiserver || ! alive etcd || [ $SECONDS -gt $deadline ]; then
      tail -n 5 "$dir/etcd.log" "$dir/apiserver.log" >&2; down; exit 1
    fi
  done
}

up() {
  local port=${1:-16000}
  if alive apiserver || alive etcd; then echo "already running in $dir" >&2; exit 1; fi
  umask 077
  openssl ecparam -name prime256v1 -genkey -noout -out "$dir/sa.key"
  # A real CA and a leaf: rustls refuses a CA certificate used as the server's own.
  local ec=(-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 30)
  openssl req -x509 "${ec[@]}" -subj /CN=test-ca -keyout "$dir/ca.key" -out "$dir/ca.crt" 2>/dev/null
  openssl req -x509 "${ec[@]}" -subj /CN=apiserver -keyout "$dir/tls.key" -out "$dir/tls.crt" \
    -CA "$dir/ca.crt" -CAkey "$dir/ca.key" -addext basicConstraints=critical,CA:FALSE \
    -addext subjectAltName=IP:127.0.0.1,IP:10.0.0.1,DNS:localhost 2>/dev/null
  local token; token=$(openssl rand -hex 16)
  echo "$token" >"$dir/admin.token"
  echo "$token,admin,admin,system:masters" >"$dir/tokens.csv"
  echo "https://127.0.0.1:$port" >"$dir/server"
  cat >"$dir/admin.kubeconfig" <<YAML
apiVersion: v1
kind: Config
clusters: [{name: t, cluster: {server: "https://127.0.0.1:$port", certificate-authority: "$dir/ca.crt"}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: t, context: {cluster: t, user: admin}}]
current-context: t
YAML
  storage
  apiserver
  echo "export KUBECONFIG=$dir/admin.kubeconfig"
}

case $cmd in
  up) up "${3:-}" ;;
  kcm) kcm ;;
  scheduler) scheduler ;;
  restart) stop apiserver; apiserver ;;
  backup) cp -a "$dir/etcd" "$dir/backup" ;;
  restore) stop apiserver; stop etcd; rm -rf "$dir/etcd"; mv "$dir/backup" "$dir/etcd"; storage; apiserver ;;
  down) down ;;
  *) echo "usage: $0 up|kcm|scheduler|restart|backup|restore|down DIR [BASEPORT]" >&2; exit 2 ;;
esac
