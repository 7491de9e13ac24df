apiVersion: celpack.dev/v1
kind: Pack
name: cert-manager
version: 0.1.0
description: Finds certificates that are not issued or are about to expire, and the issuers behind them.
requires: [cert-manager.io/v1]
covers:
  - {apiVersion: cert-manager.io/*, kind: Certificate}
  - {apiVersion: cert-manager.io/*, kind: Issuer}
  - {apiVersion: cert-manager.io/*, kind: ClusterIssuer}
