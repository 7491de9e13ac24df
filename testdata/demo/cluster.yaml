apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    namespace: shop
    uid: d-1
    creationTimestamp: "2025-12-01T09:00:00Z"
    generation: 4
  spec:
    replicas: 3
    selector:
      matchLabels: {app: web}
    template:
      metadata:
        labels: {app: web}
      spec:
        containers:
        - name: app
          image: registry.example/shop/web:1.8.2
          resources:
            limits: {memory: 256Mi}
  status: {observedGeneration: 4, replicas: 3, updatedReplicas: 3, availableReplicas: 3}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web-6d4f
    namespace: shop
    uid: r-1
    creationTimestamp: "2025-12-01T09:00:00Z"
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: web, uid: d-1, controller: true}
  spec: {replicas: 3}
  status: {replicas: 3}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-6d4f-k2x9
    namespace: shop
    uid: p-1
    creationTimestamp: "2025-12-01T09:00:00Z"
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f, uid: r-1, controller: true}
    labels: {app: web}
  spec:
    containers:
    - name: app
      image: registry.example/shop/web:1.8.2
      resources:
        limits: {memory: 256Mi}
  status:
    phase: Running
    containerStatuses:
    - name: app
      ready: true
      restartCount: 7
      state:
        running: {startedAt: "2025-12-31T23:48:10Z"}
      lastState:
        terminated: {reason: OOMKilled, exitCode: 137, finishedAt: "2025-12-31T23:48:02Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-6d4f-m7qp
    namespace: shop
    uid: p-2
    creationTimestamp: "2025-12-01T09:00:00Z"
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f, uid: r-1, controller: true}
    labels: {app: web}
  spec:
    containers:
    - name: app
      image: registry.example/shop/web:1.8.2
      resources:
        limits: {memory: 256Mi}
  status:
    phase: Running
    containerStatuses:
    - name: app
      ready: true
      restartCount: 7
      state:
        running: {startedAt: "2025-12-31T23:48:10Z"}
      lastState:
        terminated: {reason: OOMKilled, exitCode: 137, finishedAt: "2025-12-31T23:48:02Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-6d4f-t5vb
    namespace: shop
    uid: p-3
    creationTimestamp: "2025-12-01T09:00:00Z"
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4f, uid: r-1, controller: true}
    labels: {app: web}
  spec:
    containers:
    - name: app
      image: registry.example/shop/web:1.8.2
      resources:
        limits: {memory: 256Mi}
  status:
    phase: Running
    containerStatuses:
    - name: app
      ready: true
      restartCount: 0
      state:
        running: {startedAt: "2025-12-31T23:48:10Z"}
- apiVersion: acme.example/v1
  kind: Queue
  metadata:
    name: orders
    namespace: shop
    uid: q-1
    creationTimestamp: "2025-12-01T09:00:00Z"
  spec: {consumers: 4}
  status:
    waiting: 48210
    busy: 4
    lastError: timeout from amqp://orders:correct-horse@broker:5672
- apiVersion: cert-manager.io/v1
  kind: ClusterIssuer
  metadata: {name: internal-ca, uid: i-1}
  spec:
    ca: {secretName: internal-ca}
  status:
    conditions:
    - type: Ready
      status: "False"
      reason: ErrGetKeyPair
      message: secrets "internal-ca" not found
      lastTransitionTime: "2025-12-31T21:00:00Z"
- apiVersion: cert-manager.io/v1
  kind: Certificate
  metadata:
    name: api
    namespace: shop
    uid: c-1
    creationTimestamp: "2025-12-01T09:00:00Z"
  spec:
    secretName: api-tls
    issuerRef: {kind: ClusterIssuer, name: internal-ca}
  status:
    conditions:
    - {type: Ready, status: "False", reason: DoesNotExist, lastTransitionTime: "2025-12-31T21:05:00Z"}
- apiVersion: cert-manager.io/v1
  kind: Certificate
  metadata:
    name: web
    namespace: shop
    uid: c-2
    creationTimestamp: "2025-12-01T09:00:00Z"
  spec:
    secretName: web-tls
    issuerRef: {kind: ClusterIssuer, name: internal-ca}
  status:
    conditions:
    - {type: Ready, status: "False", reason: DoesNotExist, lastTransitionTime: "2025-12-31T21:05:00Z"}
kind: List
metadata:
  resourceVersion: ""
