apiVersion: celpack.dev/v1
kind: Pack
name: acme-queue
version: 1.0.0
description: Finds queues of a made-up add-on that are falling behind.
requires: [acme.example/v1]
settings:
  backlog: {type: integer, default: 10000, minimum: 1}
