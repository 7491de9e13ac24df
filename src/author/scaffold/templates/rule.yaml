# Assumed: %ASSUMPTION%
kind: Detection
name: %RULE%
resource: {apiVersion: %API_VERSION%, kind: %KIND%}
# CEL. `.?` selects a field that may be absent, and `orValue` says what stands for it.
when: >-
  %WHEN%
severity: warning
reason: %REASON%
summary: The %KIND_IN_TEXT% %COMPLAINT%.
advice: Look at its events, and at the log of its controller.
evidence:
  %EVIDENCE%
