# These explain the `workloads` pack's findings: a Pod that lacks a Secret follows from the ExternalSecret behind it.
kind: Query
name: writers
list:
  apiVersion: external-secrets.io/*
  kind: ExternalSecret
  where: optional.ofNonZeroValue(candidate.?spec.?target.?name.orValue('')).orValue(candidate.metadata.name) in secrets
optional: true
---
# The Secrets that the kubelet cannot find, or in which it misses a key.
kind: Function
name: lackingIn
params: [text]
returns: >-
  text.capturesAll('secret "([^"]+)" not found|find key \\S+ in Secret [^/ ]+/(\\S+)').map(match, match[1] + match[2])
---
kind: Diagnosis
name: environment-awaits-sync
explains: [workloads/config-error]
with: {writers: writers}
let:
  secrets: lackingIn(message)
when: secrets.size() > 0 && writers.size() > 0
cause: SecretNotSynced
summary: The container reads a Secret that its ExternalSecret has not been able to write.
symptomOf: {objects: writers}
---
kind: Diagnosis
name: mount-awaits-sync
explains: [workloads/stuck-creating]
with: {writers: writers, events: events}
let:
  secrets: messages(events, ['FailedMount']).map(text, lackingIn(text)).flatten()
when: secrets.size() > 0 && writers.size() > 0
cause: SecretNotSynced
summary: The Pod mounts a Secret that its ExternalSecret has not been able to write.
symptomOf: {objects: writers}
---
kind: Diagnosis
name: pull-awaits-sync
explains: [workloads/image-pull]
with: {writers: writers, events: events}
let:
  secrets: object.?spec.?imagePullSecrets.orValue([]).map(s, s.?name).unwrapOpt()
  isRefused: >-
    ([message] + messages(events, ['Failed']))
      .exists(text, text.matches('(?i)unauthorized|access denied|authentication required|403 Forbidden|no basic auth'))
when: secrets.size() > 0 && isRefused && writers.size() > 0
cause: SecretNotSynced
summary: The registry refuses the Pod, whose pull secret its ExternalSecret has not been able to write or refresh.
symptomOf: {objects: writers}
