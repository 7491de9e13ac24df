# Each fault is a Deployment that would be healthy without its `container` and `pod`. It is mended by
# taking those away or, if it has a `lacks`, by creating that object.
crashes:
  cause: ApplicationError
  container: {command: [sh, -c, sleep 5; echo no such table; exit 1]}
finishes:
  cause: ProgramFinishes
  container: {command: ['true']}
init-crashes:
  cause: ApplicationError
  pod: {initContainers: [{name: migrate, image: busybox, command: ['false']}]}
no-command:
  cause: CommandCannotRun
  container: {command: [serve]}
no-database:
  cause: DependencyUnreachable
  container: {command: [nc, 127.0.0.1, '5432']}
out-of-memory:
  cause: MemoryLimitTooLow
  container:
    command: [sh, -c, dd if=/dev/zero bs=40M count=1 | sleep inf]
    resources: {limits: {memory: 24Mi}}
liveness-port:
  cause: LivenessProbeWrongPort
  container:
    livenessProbe: {tcpSocket: {port: 81}, timeoutSeconds: 30, periodSeconds: 5, failureThreshold: 2}
readiness-port:
  cause: ReadinessProbeWrongPort
  container:
    readinessProbe: {tcpSocket: {port: 81}, timeoutSeconds: 30}
no-tag:
  cause: ImageNotFound
  container: {image: 'busybox:2'}
no-volume-image:
  cause: ImageNotFound
  container: {volumeMounts: [{name: pack, mountPath: /pack}]}
  pod: {volumes: [{name: pack, image: {reference: 'pack:1'}}]}
no-secret:
  cause: SecretNotFound
  container: {envFrom: [{secretRef: {name: login}}]}
  lacks: {apiVersion: v1, kind: Secret, metadata: {name: login}}
no-configmap:
  cause: ReferenceNotFound
  container: {volumeMounts: [{name: settings, mountPath: /settings}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}
  lacks: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
root:
  cause: RunsAsRoot
  container: {securityContext: {runAsNonRoot: true}}
too-big:
  cause: InsufficientCPU
  container: {resources: {requests: {cpu: 64}}}
no-such-node:
  cause: NodeSelectorUnmatched
  pod: {nodeSelector: {disk: fast}}
no-claim:
  cause: ClaimNotFound
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
hook:
  cause: PostStartHookFailing
  container: {lifecycle: {postStart: {exec: {command: ['false']}}}}
