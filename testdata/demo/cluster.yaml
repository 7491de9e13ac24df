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
    replicas: 2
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
  status:
    observedGeneration: 4
    replicas: 2
    updatedReplicas: 2
    conditions:
    - {type: Available, status: "False", reason: MinimumReplicasUnavailable, lastTransitionTime: "2025-12-31T23:40:00Z"}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web-6d4f
    namespace: shop
    uid: r-1
    creationTimestamp: "2025-12-01T09:00:00Z"
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: web, uid: d-1, controller: true}
  spec: {replicas: 2}
  status: {replicas: 2}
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
    conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2025-12-31T23:40:00Z"}
    containerStatuses:
    - name: app
      ready: false
      restartCount: 7
      state:
        waiting: {reason: CrashLoopBackOff}
      lastState:
        terminated: {reason: OOMKilled, exitCode: 137, finishedAt: "2025-12-31T23:58:02Z"}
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
    conditions:
    - {type: Ready, status: "False", lastTransitionTime: "2025-12-31T23:40:00Z"}
    containerStatuses:
    - name: app
      ready: false
      restartCount: 7
      state:
        waiting: {reason: CrashLoopBackOff}
      lastState:
        terminated: {reason: OOMKilled, exitCode: 137, finishedAt: "2025-12-31T23:58:02Z"}
- apiVersion: v1
  kind: Service
  metadata:
    name: web
    namespace: shop
    uid: s-1
    creationTimestamp: "2025-12-01T09:00:00Z"
  spec:
    selector: {app: web}
    ports:
    - {port: 80, targetPort: 8080}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata:
    name: web-x8k2
    namespace: shop
    uid: e-1
    creationTimestamp: "2025-12-01T09:00:00Z"
    labels: {kubernetes.io/service-name: web}
  addressType: IPv4
  endpoints:
  - {addresses: [10.1.0.7], conditions: {ready: false}}
  - {addresses: [10.1.0.8], conditions: {ready: false}}
  ports:
  - {name: "", port: 8080}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: storefront
    namespace: shop
    uid: n-1
    creationTimestamp: "2025-12-01T09:00:00Z"
  spec:
    defaultBackend:
      service: {name: web, port: {number: 80}}
  status:
    loadBalancer:
      ingress:
      - ip: 192.0.2.10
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
