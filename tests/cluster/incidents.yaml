# Five incidents, and healthy neighbours that must stay out of the report. No controller runs, so
# the test writes each `status`, and fills in each owner's uid.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: web, resources: {limits: {memory: 256Mi}}}]
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-5d9c7
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: web, resources: {limits: {memory: 256Mi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d9c7-x7k2p
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9c7, controller: true}]
spec:
  containers: [{name: app, image: web, resources: {limits: {memory: 256Mi}}}]
status:
  phase: Running
  conditions: [{type: Ready, status: 'True'}]
  containerStatuses:
    - name: app
      image: web
      imageID: ''
      ready: true
      restartCount: 1
      state: {running: {startedAt: HALF_AN_HOUR_AGO}}
      lastState: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: HALF_AN_HOUR_AGO}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers: [{type: rabbitmq, metadata: {queueName: orders}}]
status:
  hpaName: keda-hpa-worker
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: keda-hpa-worker
  ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: worker, controller: true}]
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 1
  maxReplicas: 10
status:
  currentReplicas: 10
  desiredReplicas: 10
  conditions: [{type: ScalingLimited, status: 'True', reason: TooManyReplicas, lastTransitionTime: HALF_AN_HOUR_AGO}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: fixed-size}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 1
status:
  currentReplicas: 1
  desiredReplicas: 1
  conditions: [{type: ScalingLimited, status: 'True', reason: TooManyReplicas, lastTransitionTime: HALF_AN_HOUR_AGO}]
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: corporate}
spec: {ca: {secretName: corporate-ca}}
status:
  conditions:
    - {type: Ready, status: 'False', reason: ErrGetKeyPair, message: 'vault refused password=hunter2', lastTransitionTime: HALF_AN_HOUR_AGO}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop-tls}
spec:
  secretName: shop-tls
  dnsNames: [shop.example]
  issuerRef: {kind: ClusterIssuer, name: corporate}
status:
  conditions: [{type: Ready, status: 'False', reason: DoesNotExist, observedGeneration: 1, lastTransitionTime: HALF_AN_HOUR_AGO}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: elastic}
provisioner: disk.example.com
allowVolumeExpansion: true
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: elastic, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
status: {phase: Bound, capacity: {storage: 10Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: roomy}
spec: {storageClassName: elastic, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
status: {phase: Bound, capacity: {storage: 10Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: misspelt}
spec: {selector: {app: wbe}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-abcde, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1]}]
ports: [{port: 80}]
