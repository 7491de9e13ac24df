# What the operator needs for itself. What its packs need comes from `celpack rbac` and `celpack policy`.
apiVersion: v1
kind: Namespace
metadata:
  name: celpack
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: celpack, name: celpack-operator}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: celpack, name: celpack-actor}
automountServiceAccountToken: false
---
# These three are made here, since a role cannot limit `create` to a name.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: celpack, name: celpack-operator}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: celpack, name: celpack-findings}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: celpack, name: celpack-actions}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: celpack, name: celpack-operator}
rules:
  - {apiGroups: [example.celpack.dev], resources: [packsets], verbs: [list, watch]}
  - {apiGroups: [example.celpack.dev], resources: [packsets/status], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [celpack-operator], verbs: [get, update]}
  - {apiGroups: [''], resources: [configmaps], resourceNames: [celpack-findings, celpack-actions], verbs: [get, update]}
  - {apiGroups: [''], resources: [serviceaccounts], resourceNames: [celpack-actor], verbs: [impersonate]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: celpack, name: celpack-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: celpack-operator}
subjects: [{kind: ServiceAccount, namespace: celpack, name: celpack-operator}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: celpack-operator-events}
rules:
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: celpack-operator-events}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: celpack-operator-events}
subjects: [{kind: ServiceAccount, namespace: celpack, name: celpack-operator}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: celpack, name: celpack-operator}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: celpack-operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: celpack-operator}
    spec:
      serviceAccountName: celpack-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: registry.example/celpack-operator:0.1.0   # your build of ../Containerfile
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
