# The Secrets clickhouse-plugin-server and clickhouse-plugin-client each hold tls.crt, tls.key and
# ca.crt, as cert-manager writes them. The server's name is clickhouse-plugin.NAMESPACE.svc.
apiVersion: v1
kind: Service
metadata:
  name: clickhouse-plugin
  labels: {celpack.dev/plugin: clickhouse}
spec:
  selector: {app: clickhouse-plugin}
  ports: [{name: grpc, port: 9443}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: clickhouse-plugin
spec:
  replicas: 1 # The journal has one writer.
  selector: {matchLabels: {app: clickhouse-plugin}}
  template:
    metadata: {labels: {app: clickhouse-plugin}}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: plugin
          # Python with requirements.txt, this folder and proto/.
          image: registry.example/clickhouse-plugin:1.0.0
          command: [python, /src/examples/clickhouse-plugin/plugin.py]
          args: ["--listen=[::]:9443", "--clickhouse=http://clickhouse:8123", --data=/data, --tls=/tls]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: clickhouse-plugin-server}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
