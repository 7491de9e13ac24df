# yaml-language-server: $schema=pack.schema.json
apiVersion: celpack.dev/v1
kind: Pack
name: %PACK%
version: 0.1.0
description: Finds problems with %SUBJECTS%.
requires: [%API_VERSIONS%]
