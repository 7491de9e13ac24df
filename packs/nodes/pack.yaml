apiVersion: celpack.dev/v1
kind: Pack
name: nodes
version: 0.1.0
description: Finds nodes that are down, under pressure or cordoned.
