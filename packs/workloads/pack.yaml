apiVersion: celpack.dev/v1
kind: Pack
name: workloads
version: 0.1.0
description: Finds pods, rollouts and jobs that are failing.
settings:
  growth:
    description: The factor by which a memory limit that is too low is raised.
    type: number
    default: 1.5
    minimum: 1.1
    maximum: 2
