apiVersion: celpack.dev/v1
kind: Pack
name: webhooks
version: 0.1.0
description: Finds admission webhooks that the API server cannot call.
