apiVersion: celpack.dev/v1
kind: Pack
name: workloads
version: 0.1.0
description: Finds pods, rollouts and jobs that are failing.
