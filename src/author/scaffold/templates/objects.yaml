apiVersion: %API_VERSION%
kind: %KIND%
metadata:
  name: broken%NAMESPACE%
%BROKEN%
---
apiVersion: %API_VERSION%
kind: %KIND%
metadata:
  name: healthy%NAMESPACE%
%HEALTHY%
