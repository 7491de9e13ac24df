apiVersion: v2
name: celpack
description: Finds what is wrong in a cluster with signed packs of CEL rules, and applies the fixes that you grant
type: application
version: 0.1.1
appVersion: 0.1.1
kubeVersion: '>=1.31.0-0'
