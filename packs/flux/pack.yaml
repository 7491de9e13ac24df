apiVersion: celpack.dev/v1
kind: Pack
name: flux
version: 0.1.0
description: Finds Flux sources, Kustomizations and HelmReleases that fail to reconcile.
requires: [source.toolkit.fluxcd.io/*]
