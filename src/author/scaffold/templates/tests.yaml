# yaml-language-server: $schema=pack.schema.json
kind: Test
name: %TEST%
now: 2026-01-01T00:00:00Z
files: [fixtures/objects.yaml]
expect:
  # The exact set, so `healthy` must give no finding.
  findings:
%FINDINGS%
