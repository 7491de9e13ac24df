apiVersion: celpack.dev/v1
kind: Pack
name: nodes
version: 1.0.0
description: Joins each Node to its Pods, through a condition.
