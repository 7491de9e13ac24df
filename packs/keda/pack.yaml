apiVersion: celpack.dev/v1
kind: Pack
name: keda
version: 0.1.0
description: Finds KEDA ScaledObjects that cannot scale.
requires: [keda.sh/v1alpha1]
covers: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject}, {apiVersion: keda.sh/v1alpha1, kind: ScaledJob}]
