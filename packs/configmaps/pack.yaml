apiVersion: celpack.dev/v1
kind: Pack
name: configmaps
version: 0.1.0
description: Finds ConfigMaps that are empty, unused or nearly too large.
settings:
  largeAt:
    description: The size, in characters of text and bytes of binary data, above which a ConfigMap is reported.
    type: integer
    default: 943718
    minimum: 1
