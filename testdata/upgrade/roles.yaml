# What the first release printed for celpack.yaml.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    celpack.dev/service-account: default:default
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: 265db573b8e128c2
  name: celpack-265db573b8e128c2-read
rules:
- apiGroups:
  - ""
  resources:
  - events
  - pods
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - cronjobs
  - jobs
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    celpack.dev/service-account: default:default
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: 265db573b8e128c2
  name: celpack-265db573b8e128c2-read
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: celpack-265db573b8e128c2-read
subjects:
- kind: ServiceAccount
  name: default
  namespace: default
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    celpack.dev/service-account: default:default
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: 265db573b8e128c2
  name: celpack-265db573b8e128c2-act
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    celpack.dev/service-account: default:default
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: 265db573b8e128c2
  name: celpack-265db573b8e128c2-act
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: celpack-265db573b8e128c2-act
subjects:
- kind: ServiceAccount
  name: default
  namespace: default
