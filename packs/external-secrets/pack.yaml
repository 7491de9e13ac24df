apiVersion: celpack.dev/v1
kind: Pack
name: external-secrets
version: 0.1.0
description: Finds secrets that External Secrets cannot sync, and the stores behind them.
requires: [external-secrets.io/*]
covers:
  - {apiVersion: external-secrets.io/*, kind: ExternalSecret}
  - {apiVersion: external-secrets.io/*, kind: PushSecret}
  - {apiVersion: external-secrets.io/*, kind: SecretStore}
  - {apiVersion: external-secrets.io/*, kind: ClusterSecretStore}
  - {apiVersion: external-secrets.io/*, kind: ClusterExternalSecret}
  - {apiVersion: external-secrets.io/*, kind: ClusterPushSecret}
