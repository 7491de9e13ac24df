apiVersion: celpack.dev/v1
kind: Pack
name: autoscaling
version: 0.1.0
description: Finds HorizontalPodAutoscalers that cannot scale.
