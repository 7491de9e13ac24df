apiVersion: celpack.dev/v1
kind: Pack
name: caches
version: 1.0.0
description: Gives a Cache more memory when its server is killed for the lack of it.
