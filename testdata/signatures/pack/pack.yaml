apiVersion: celpack.dev/v1
kind: Pack
name: sample
version: 1.2.0
description: Something for cosign to sign.
