apiVersion: celpack.dev/v1
kind: Pack
name: cloudnative-pg
version: 0.1.0
description: Finds CloudNativePG clusters that are down, stuck, or not being backed up.
requires: [postgresql.cnpg.io/v1]
# A failed Backup is only a record. Whether the last one failed is reported on its Cluster.
covers: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster}, {apiVersion: postgresql.cnpg.io/v1, kind: Backup}]
