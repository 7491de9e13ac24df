# Printed by `celpack rbac --values`. Do not edit it, but print it again.
access:
  contentDigests: {}
  madeFor: "{\"appVersion\":\"0.1.1\",\"config.exclude\":null,\"config.execution.exemptPaths\":null,\"config.genericGroups\":null,\"config.packs\":[{\"builtin\":\"*\"}],\"namespace\":\"release-namespace\"}"
  manifests:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      annotations:
        celpack.dev/service-account: release-namespace:celpack
      labels:
        app.kubernetes.io/managed-by: celpack
        celpack.dev/account: 72560ba09ab1e377
      name: celpack-72560ba09ab1e377-read
    rules:
    - apiGroups:
      - ""
      resources:
      - configmaps
      - events
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - resourcequotas
      - services
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - acme.cert-manager.io
      resources:
      - challenges
      - orders
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - admissionregistration.k8s.io
      resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - apiregistration.k8s.io
      resources:
      - apiservices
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
      - autoscaling
      resources:
      - horizontalpodautoscalers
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
    - apiGroups:
      - bookkeeper.pravega.io
      resources:
      - bookkeeperclusters
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - cert-manager.io
      resources:
      - certificaterequests
      - certificates
      - clusterissuers
      - issuers
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - clickhouse-keeper.altinity.com
      resources:
      - clickhousekeeperinstallations
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - clickhouse.altinity.com
      resources:
      - clickhouseinstallations
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - discovery.k8s.io
      resources:
      - endpointslices
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - external-secrets.io
      resources:
      - clusterexternalsecrets
      - clusterpushsecrets
      - clustersecretstores
      - externalsecrets
      - pushsecrets
      - secretstores
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - gateway.networking.k8s.io
      resources:
      - gatewayclasses
      - gateways
      - grpcroutes
      - httproutes
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - helm.toolkit.fluxcd.io
      resources:
      - helmreleases
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - image.toolkit.fluxcd.io
      resources:
      - imagepolicies
      - imagerepositories
      - imageupdateautomations
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - keda.sh
      resources:
      - scaledjobs
      - scaledobjects
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - kustomize.toolkit.fluxcd.io
      resources:
      - kustomizations
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - networking.k8s.io
      resources:
      - ingressclasses
      - ingresses
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - notification.toolkit.fluxcd.io
      resources:
      - receivers
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - policy
      resources:
      - poddisruptionbudgets
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - postgresql.cnpg.io
      resources:
      - clusters
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - pravega.pravega.io
      resources:
      - pravegaclusters
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - source.toolkit.fluxcd.io
      resources:
      - buckets
      - gitrepositories
      - helmcharts
      - helmrepositories
      - ocirepositories
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - storage.k8s.io
      resources:
      - storageclasses
      - volumeattachments
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - zookeeper.pravega.io
      resources:
      - zookeeperclusters
      verbs:
      - get
      - list
      - watch
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      annotations:
        celpack.dev/service-account: release-namespace:celpack
      labels:
        app.kubernetes.io/managed-by: celpack
        celpack.dev/account: 72560ba09ab1e377
      name: celpack-72560ba09ab1e377-read
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: celpack-72560ba09ab1e377-read
    subjects:
    - kind: ServiceAccount
      name: celpack
      namespace: release-namespace
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      annotations:
        celpack.dev/service-account: release-namespace:celpack
      labels:
        app.kubernetes.io/managed-by: celpack
        celpack.dev/account: 72560ba09ab1e377
      name: celpack-72560ba09ab1e377-act
    rules: []
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      annotations:
        celpack.dev/service-account: release-namespace:celpack
      labels:
        app.kubernetes.io/managed-by: celpack
        celpack.dev/account: 72560ba09ab1e377
      name: celpack-72560ba09ab1e377-act
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: celpack-72560ba09ab1e377-act
    subjects:
    - kind: ServiceAccount
      name: celpack
      namespace: release-namespace
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      annotations:
        celpack.dev/service-account: release-namespace:celpack
      labels:
        app.kubernetes.io/managed-by: celpack
        celpack.dev/account: 72560ba09ab1e377
      name: celpack-72560ba09ab1e377-state
      namespace: release-namespace
    rules:
    - apiGroups:
      - coordination.k8s.io
      resourceNames:
      - celpack-operator
      resources:
      - leases
      verbs:
      - create
      - get
      - update
    - apiGroups:
      - ""
      resourceNames:
      - celpack-findings
      resources:
      - configmaps
      verbs:
      - get
    - apiGroups:
      - ""
      resourceNames:
      - celpack-findings-0
      - celpack-findings-1
      - celpack-findings-2
      - celpack-findings-3
      - celpack-findings-4
      - celpack-findings-5
      - celpack-findings-6
      - celpack-findings-7
      - celpack-findings-8
      - celpack-findings-9
      - celpack-findings-a
      - celpack-findings-b
      - celpack-findings-c
      - celpack-findings-d
      - celpack-findings-e
      - celpack-findings-f
      - celpack-actions
      - celpack-plans
      - celpack-approvals
      resources:
      - configmaps
      verbs:
      - create
      - get
      - patch
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      annotations:
        celpack.dev/service-account: release-namespace:celpack
      labels:
        app.kubernetes.io/managed-by: celpack
        celpack.dev/account: 72560ba09ab1e377
      name: celpack-72560ba09ab1e377-state
      namespace: release-namespace
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: celpack-72560ba09ab1e377-state
    subjects:
    - kind: ServiceAccount
      name: celpack
      namespace: release-namespace
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      annotations:
        celpack.dev/service-account: release-namespace:celpack
      labels:
        app.kubernetes.io/managed-by: celpack
        celpack.dev/account: 72560ba09ab1e377
      name: celpack-72560ba09ab1e377-report
    rules:
    - apiGroups:
      - events.k8s.io
      resources:
      - events
      verbs:
      - create
    - apiGroups:
      - wgpolicyk8s.io
      resourceNames:
      - celpack-release-namespace
      resources:
      - clusterpolicyreports
      - policyreports
      verbs:
      - create
      - delete
      - get
      - list
      - patch
    - apiGroups:
      - apps
      resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
      verbs:
      - list
      - watch
    - apiGroups:
      - batch
      resources:
      - cronjobs
      - jobs
      verbs:
      - list
      - watch
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      annotations:
        celpack.dev/service-account: release-namespace:celpack
      labels:
        app.kubernetes.io/managed-by: celpack
        celpack.dev/account: 72560ba09ab1e377
      name: celpack-72560ba09ab1e377-report
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: ClusterRole
      name: celpack-72560ba09ab1e377-report
    subjects:
    - kind: ServiceAccount
      name: celpack
      namespace: release-namespace
