apiVersion: celpack.dev/v1
kind: Pack
name: networking
version: 0.1.0
description: Finds Services, Ingresses and Gateway API routes that lead nowhere.
