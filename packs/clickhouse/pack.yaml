apiVersion: celpack.dev/v1
kind: Pack
name: clickhouse
version: 0.1.0
description: Finds ClickHouse installations with a failed rollout, a lost shard or read-only replicas.
requires: [clickhouse.altinity.com/v1]
covers:
  - {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation}
  - {apiVersion: clickhouse-keeper.altinity.com/v1, kind: ClickHouseKeeperInstallation}
