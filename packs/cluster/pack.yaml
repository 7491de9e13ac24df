apiVersion: celpack.dev/v1
kind: Pack
name: cluster
version: 0.1.0
description: Finds faults in what workloads stand on, such as aggregated APIs, quotas, kube-proxy and disk attachments.
