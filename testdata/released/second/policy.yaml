---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    celpack.dev/service-account: celpack:actor
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: da5883a5aa39c145
  name: celpack-da5883a5aa39c145.queues.acme.example
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == "system:serviceaccount:celpack:actor"
    name: acting-account
  matchConstraints:
    resourceRules:
    - apiGroups:
      - acme.example
      apiVersions:
      - "*"
      operations:
      - "*"
      resources:
      - queues
      - queues/*
  validations:
  - expression: request.operation == "UPDATE" && request.?subResource.orValue("") == ""
    message: this account may only update the main resource [celpack grants df798e4216587055]
    reason: Forbidden
  - expression: request.resource.version == "v1" && request.kind.kind == "Queue"
    message: no action is granted for this API version [celpack grants df798e4216587055]
    reason: Forbidden
  - expression: >-
      dyn(object)[?"metadata"][?"annotations"][?"celpack.dev/canary"] ==
      dyn(oldObject)[?"metadata"][?"annotations"][?"celpack.dev/canary"]
    message: the canary is always denied [celpack grants df798e4216587055]
    reason: Forbidden
  - expression: >-
      dyn(object)[?"metadata"][?"managedFields"].hasValue() ||
      !dyn(oldObject)[?"metadata"][?"managedFields"].hasValue()
    message: metadata.managedFields may not be cleared [celpack grants df798e4216587055]
    reason: Forbidden
  - expression: "[dyn(object)].all(n, [dyn(oldObject)].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"metadata\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"metadata\"] || n != null && k in n))))"
    message: "the object: only metadata may change [celpack grants df798e4216587055]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"metadata\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"metadata\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"annotations\",\"generation\",\"managedFields\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"annotations\",\"generation\",\"managedFields\"] || n != null && k in n))))"
    message: "metadata: only annotations, generation, managedFields may change [celpack grants df798e4216587055]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"metadata\"][?\"annotations\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"metadata\"][?\"annotations\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"acme.example/order\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"acme.example/order\"] || n != null && k in n))))"
    message: "metadata.annotations: only acme.example/order may change [celpack grants df798e4216587055]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"metadata\"][?\"annotations\"][?\"acme.example/order\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"metadata\"][?\"annotations\"][?\"acme.example/order\"].orValue(null))].all(o, n == o || (n == null || type(n) == string) && (o == null || type(o) == string) && (n == null ? o : n) in [\"rebalance\",\"stop\"]))"
    message: "metadata.annotations.acme.example/order: linked/rebalance allows one of rebalance, stop [celpack grants df798e4216587055]"
    reason: Forbidden
  variables:
  - expression: string(dyn(request)[?"namespace"].orValue(""))
    name: ns
  - expression: "[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63,64,65,66,67,68,69,70,71,72,73,74,75,76,77,78,79,80,81,82,83,84,85,86,87,88,89,90,91,92,93,94,95,96,97,98,99]"
    name: digits
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    celpack.dev/service-account: celpack:actor
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: da5883a5aa39c145
  name: celpack-da5883a5aa39c145.queues.acme.example
spec:
  policyName: celpack-da5883a5aa39c145.queues.acme.example
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    celpack.dev/service-account: celpack:actor
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: da5883a5aa39c145
  name: celpack-da5883a5aa39c145-approvals
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resourceNames:
      - celpack-approvals
      resources:
      - configmaps
  validations:
  - expression: >-
      object.?data.orValue({}).all(key, object.data[key] == request.userInfo.username
      || request.operation == "UPDATE" && oldObject.?data[?key] ==
      optional.of(object.data[key]))
    message: an approval must hold the name of who gives it
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    celpack.dev/service-account: celpack:actor
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: da5883a5aa39c145
  name: celpack-da5883a5aa39c145-approvals
spec:
  policyName: celpack-da5883a5aa39c145-approvals
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    celpack.dev/service-account: celpack:actor
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: da5883a5aa39c145
  name: celpack-da5883a5aa39c145
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == "system:serviceaccount:celpack:actor"
    name: acting-account
  matchConstraints:
    resourceRules:
    - apiGroups:
      - "*"
      apiVersions:
      - "*"
      operations:
      - "*"
      resources:
      - "*/*"
  validations:
  - expression: >-
      request.resource.group + "/" + request.resource.resource in
      ["acme.example/queues","authentication.k8s.io/selfsubjectreviews","authorization.k8s.io/selfsubjectaccessreviews","authorization.k8s.io/selfsubjectrulesreviews"]
    message: no granted action changes this kind
    reason: Forbidden
  variables:
  - expression: string(dyn(request)[?"namespace"].orValue(""))
    name: ns
  - expression: "[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63,64,65,66,67,68,69,70,71,72,73,74,75,76,77,78,79,80,81,82,83,84,85,86,87,88,89,90,91,92,93,94,95,96,97,98,99]"
    name: digits
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    celpack.dev/service-account: celpack:actor
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: da5883a5aa39c145
  name: celpack-da5883a5aa39c145
spec:
  policyName: celpack-da5883a5aa39c145
  validationActions:
  - Deny
