apiVersion: celpack.dev/v1
kind: Pack
name: storage
version: 0.1.0
description: Finds volumes that are full or stuck.
settings:
  fullAt:
    description: The share of a volume at which it counts as nearly full.
    type: number
    default: 0.85
    minimum: 0.5
    maximum: 1
  growth:
    description: The factor by which a full claim is grown.
    type: number
    default: 1.5
    minimum: 1.1
    maximum: 2
