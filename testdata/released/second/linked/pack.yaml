apiVersion: celpack.dev/v1
kind: Pack
name: linked
version: 2.0.0
description: Has every kind of document, key and step that the second release added.
covers: [{apiVersion: acme.example/*, kind: Queue}]
