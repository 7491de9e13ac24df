{apiVersion: celpack.dev/v1, kind: Pack, name: failing, version: 1.0.0, description: A test.}
