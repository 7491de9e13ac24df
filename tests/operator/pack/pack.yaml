apiVersion: celpack.dev/v1
kind: Pack
name: memory
version: 1.0.0
description: Raises a memory limit, with a check that is quick enough for a test.
