kind: Detection
name: empty
resource: {apiVersion: v1, kind: ConfigMap}
# Controllers keep locks and state in the annotations of empty ConfigMaps.
when: >-
  object.?data.orValue({}).size() + object.?binaryData.orValue({}).size() == 0 && !isSupervisorState() &&
  !object.?metadata.?ownerReferences.hasValue() && !object.?metadata.?namespace.orValue('').startsWith('kube-')
severity: info
reason: EmptyConfigMap
summary: A ConfigMap holds no data.
advice: Check the template or generator that made it, or delete it.
---
kind: Detection
name: nearly-too-large
resource: {apiVersion: v1, kind: ConfigMap}
let:
  used: >-
    object.?data.orValue({}).transformList(name, text, size(text)).sum() +
    object.?binaryData.orValue({}).transformList(name, encoded, size(encoded) * 3 / 4).sum()
when: used > settings.largeAt
severity: info
reason: LargeConfigMap
summary: A ConfigMap is near the limit of 1 MiB, beyond which updates are refused.
advice: Split it, or move the data to a volume or an image.
evidence: {size: used}
