apiVersion: celpack.dev/v1
kind: Pack
name: scale
version: 1.0.0
description: The pack under which the files beside it were stored.
