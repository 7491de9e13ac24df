# What the operator needs as a controller. What celpack needs comes from `celpack rbac` and `celpack policy`.
apiVersion: v1
kind: Namespace
metadata:
  name: caches
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: caches, name: operator}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: caches, name: actor}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cache-operator}
rules:
  - {apiGroups: [example.com], resources: [caches], verbs: [list, watch]}
  - {apiGroups: [example.com], resources: [caches/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [create, list, patch, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cache-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cache-operator}
subjects: [{kind: ServiceAccount, namespace: caches, name: operator}]
---
# For the dry run that shows whether the cluster has image volumes.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: caches, name: probe}
rules: [{apiGroups: [''], resources: [pods], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: caches, name: probe}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: probe}
subjects: [{kind: ServiceAccount, namespace: caches, name: operator}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: caches, name: operator}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: cache-operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cache-operator}
    spec:
      serviceAccountName: operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: config, configMap: {name: config}}
      containers:
        - name: operator
          image: &image registry.example/cache-operator:0.1.0   # your build of ../Containerfile
          args: [/etc/celpack/celpack.yaml]
          env:
            - {name: OWN_IMAGE, value: *image}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          volumeMounts:
            - {name: config, mountPath: /etc/celpack, readOnly: true}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
