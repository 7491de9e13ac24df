apiVersion: celpack.dev/v1
kind: Pack
name: storage
version: 0.1.0
description: Finds volumes that are full or stuck.
