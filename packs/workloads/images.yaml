kind: Detection
name: image-pull
resource: {apiVersion: v1, kind: Pod}
forEach: statuses(object)
key: item.name
with: {events: events}
let:
  message: item.?state.?waiting.?message.orValue('')
  # Before Kubernetes 1.32, the status of a back-off does not say why the pull failed.
  failure: >-
    message.matches('^(Back-off pulling image "[^"]*")?$') ?
      messages(about(events, item), ['Failed']).filter(m, m.startsWith('Failed to pull'))[?0].orValue(message) : message
when: >-
  waitingReason(item) in
    ['ImagePullBackOff', 'ErrImagePull', 'InvalidImageName', 'ErrImageNeverPull', 'ImageInspectError', 'RegistryUnavailable'] &&
  !isDeleted(object)
severity: critical
reason: ImagePullBackOff
summary: A container's image cannot be pulled.
advice: Check the image's name and tag, and the Pod's `imagePullSecrets`.
evidence:
  # It may be that of an image volume, and not the container's own.
  image: failure.captures('(?:image|reference) "([^"]+)"')[?1].or(item.?image)
  message: optional.ofNonZeroValue(failure)
---
kind: Diagnosis
name: image-missing
explains: [image-pull]
cases:
  - when: waitingReason(item) == 'InvalidImageName' || failure.contains('invalid reference format')
    cause: ImageNotFound
    summary: The image's name is malformed.
    advice: Correct it. A repository is in lower case, and a template may have left its tag empty.
  - when: waitingReason(item) == 'ErrImageNeverPull'
    cause: ImageNotFound
    summary: The image is not on the node, and `imagePullPolicy` is Never.
    advice: Load the image on every node that the Pod may use, or let the kubelet pull it.
  - when: failure.matches('(?i)not found|(manifest|name) unknown|no match for platform|no matching manifest')
    cause: ImageNotFound
    summary: The registry has no such image for this node.
    advice: Correct the name or the tag, or push the image for the node's architecture.
---
kind: Diagnosis
name: registry-refuses
explains: [image-pull]
let:
  named: object.?spec.?imagePullSecrets.orValue([]).map(s, s.?name.orValue(''))
  absent: messages(events, ['FailedToRetrieveImagePullSecret'])[?0].orValue('').findAll('[a-z0-9.-]+')
when: failure.matches('(?i)unauthorized|denied|authentication required|403 Forbidden|no basic auth|failed to authorize.* 40[13]')
evidence:
  pullSecretNames: optional.ofNonZeroValue(named)
cases:
  # Docker Hub answers alike for a private repository and for one that does not exist.
  - when: named.all(name, name in absent) && !failure.contains('repository does not exist')
    cause: PullSecretMissing
    summary: The registry refuses an anonymous pull, and the Pod has no pull secret that exists.
    advice: Create a pull secret in this namespace, and name it in the Pod's or its ServiceAccount's `imagePullSecrets`.
  - cause: RegistryLoginRefused
    summary: The registry refuses the node's credentials, or hides a repository that does not exist.
    advice: Check the repository's name. Add a pull secret to the Pod or its ServiceAccount, or renew the one that is there.
---
kind: Diagnosis
name: registry-unreachable
explains: [image-pull]
cases:
  - when: failure.matches(r'lookup \S+( on \S+)?:')
    cause: RegistryHostNotFound
    summary: The node cannot look up the registry's name.
    advice: Check the host in the image's name. The node's own resolver looks it up, and not the cluster's DNS.
  - when: failure.matches('(?i)toomanyrequests|too many requests')
    cause: RegistryUnreachable
    summary: The node is over the registry's rate limit.
    advice: Log in with a pull secret, or use a mirror.
  - when: failure.matches('x509:|HTTP response to HTTPS client')
    cause: RegistryUnreachable
    summary: The registry speaks plain HTTP, or has a TLS certificate that the node does not trust.
    advice: Give the registry a trusted certificate, or name it or its CA in the container runtime's settings.
  - when: failure.matches('(?i)i/o timeout|no such host|connection re(fused|set)|no route to host|network is unreachable|handshake timeout')
    cause: RegistryUnreachable
    summary: The node cannot reach the registry.
    advice: Try the pull from the node, and check its proxy and firewall.
