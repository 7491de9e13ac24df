apiVersion: celpack.dev/v1
kind: Pack
name: frozen
version: 1.2.3
description: Has every kind of document, query and step that version 0.1 knew.
requires: [acme.example/v1]
minEngine: 0.1.0
settings:
  backlog: {type: integer, default: 1000, minimum: 1}
