apiVersion: celpack.dev/v1
kind: Pack
name: owners
version: 1.0.0
description: Joins each Pod to its Deployment, through its ReplicaSet.
