apiVersion: celpack.dev/v1
kind: Pack
name: external-secrets
version: 0.1.0
description: Finds secrets that External Secrets cannot sync, and the stores behind them.
requires: [external-secrets.io/*]
