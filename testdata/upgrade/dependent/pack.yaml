apiVersion: celpack.dev/v1
kind: Pack
name: dependent
version: 1.0.0
description: Reads every variable of the detections that were first released.
