apiVersion: celpack.dev/v1
kind: Pack
name: pravega
version: 0.1.0
description: Finds Pravega, BookKeeper and ZooKeeper clusters with a failed upgrade or missing members.
requires: [pravega.pravega.io/*]
covers:
  - {apiVersion: pravega.pravega.io/*, kind: PravegaCluster}
  - {apiVersion: bookkeeper.pravega.io/*, kind: BookkeeperCluster}
  - {apiVersion: zookeeper.pravega.io/*, kind: ZookeeperCluster}
