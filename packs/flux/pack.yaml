apiVersion: celpack.dev/v1
kind: Pack
name: flux
version: 0.1.0
description: Finds Flux sources, Kustomizations and HelmReleases that fail to reconcile.
requires: [source.toolkit.fluxcd.io/*]
covers:
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: GitRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: OCIRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmRepository}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: HelmChart}
  - {apiVersion: source.toolkit.fluxcd.io/*, kind: Bucket}
  - {apiVersion: kustomize.toolkit.fluxcd.io/*, kind: Kustomization}
  - {apiVersion: helm.toolkit.fluxcd.io/*, kind: HelmRelease}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImageRepository}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImagePolicy}
  - {apiVersion: image.toolkit.fluxcd.io/*, kind: ImageUpdateAutomation}
  - {apiVersion: notification.toolkit.fluxcd.io/*, kind: Receiver}
