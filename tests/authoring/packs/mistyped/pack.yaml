{apiVersion: celpack.dev/v1, kind: Pack, name: mistyped, version: 1.0.0, description: A test.}
