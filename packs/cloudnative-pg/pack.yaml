apiVersion: celpack.dev/v1
kind: Pack
name: cloudnative-pg
version: 0.1.0
description: Finds CloudNativePG clusters that are down, stuck, or not being backed up.
requires: [postgresql.cnpg.io/v1]
