apiVersion: celpack.dev/v1
kind: Pack
name: faults
version: 1.0.0
description: Finds the faults that the test writes down.
