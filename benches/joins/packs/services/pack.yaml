apiVersion: celpack.dev/v1
kind: Pack
name: services
version: 1.0.0
description: Joins each Service to its EndpointSlices and its Pods, by labels.
