# During a rollout, hosts are down by design.
kind: Function
name: isSettled
returns: object.?status.?status.orValue('') in ['Completed', 'Aborted']
---
# The operator takes many spellings of a boolean.
kind: Function
name: isOn
params: [flag]
returns: string(flag.orValue('')).lowerAscii() in ['1', 'true', 'yes', 'on', 'enable', 'enabled']
---
kind: Function
name: isReady
params: [pod]
returns: pod.condition('Ready').?status.orValue('') == 'True'
---
kind: Function
name: changedAt
params: [pod]
returns: pod.condition('Ready').?lastTransitionTime.or(pod.metadata.?creationTimestamp)
---
# When each of these pods last changed its readiness, oldest first.
kind: Function
name: changesOf
params: [pods]
returns: pods.map(p, changedAt(p).parseTime()).unwrapOpt().sort()
---
kind: Function
name: shardOf
params: [pod]
returns: >-
  pod.metadata.?labels[?'clickhouse.altinity.com/shard']
    .optMap(shard, pod.metadata.labels[?'clickhouse.altinity.com/cluster'].orValue('') + '/' + shard).orValue('')
---
# The Keepers that an installation reaches through their own Services, which the operator names keeper-NAME.
kind: Function
name: keepers
returns: >-
  object.?spec.?configuration.?zookeeper.?nodes.orValue([])
    .map(node, node.?host.orValue('').capturesAll(r'^keeper-([^.]+)(?:\.([^.]+))?')).flatten()
    .map(m, {'apiVersion': 'clickhouse-keeper.altinity.com/v1', 'kind': 'ClickHouseKeeperInstallation',
      'name': m[1], ?'namespace': optional.ofNonZeroValue(m[2])})
