apiVersion: celpack.dev/v1
kind: Pack
name: autoscaling
version: 0.1.0
description: Finds autoscalers that cannot scale, and disruption budgets that block drains.
