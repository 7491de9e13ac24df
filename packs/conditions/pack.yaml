apiVersion: celpack.dev/v1
kind: Pack
name: conditions
version: 0.1.0
description: Finds custom resources whose own conditions say that they are failing.
