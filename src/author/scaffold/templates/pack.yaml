# yaml-language-server: $schema=pack.schema.json
apiVersion: celpack.dev/v1
kind: Pack
name: %PACK%
version: 0.1.0
description: Finds problems with each %KIND_IN_TEXT%.
requires: [%API_VERSION%]
