---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    celpack.dev/service-account: released:actor
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: 2d28cff86b3f7a67
  name: celpack-2d28cff86b3f7a67.deployments.apps
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == "system:serviceaccount:released:actor"
    name: acting-account
  matchConstraints:
    resourceRules:
    - apiGroups:
      - apps
      apiVersions:
      - "*"
      operations:
      - "*"
      resources:
      - deployments
      - deployments/*
  validations:
  - expression: request.operation == "UPDATE" && request.?subResource.orValue("") == ""
    message: this account may only update the main resource [celpack grants 162efac5747290dd]
    reason: Forbidden
  - expression: request.resource.version == "v1" && request.kind.kind == "Deployment"
    message: no action is granted for this API version [celpack grants 162efac5747290dd]
    reason: Forbidden
  - expression: >-
      dyn(object)[?"metadata"][?"annotations"][?"celpack.dev/canary"] ==
      dyn(oldObject)[?"metadata"][?"annotations"][?"celpack.dev/canary"]
    message: the canary is always denied [celpack grants 162efac5747290dd]
    reason: Forbidden
  - expression: >-
      dyn(object)[?"metadata"][?"managedFields"].hasValue() ||
      !dyn(oldObject)[?"metadata"][?"managedFields"].hasValue()
    message: metadata.managedFields may not be cleared [celpack grants 162efac5747290dd]
    reason: Forbidden
  - expression: "[dyn(object)].all(n, [dyn(oldObject)].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"metadata\",\"spec\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"metadata\",\"spec\"] || n != null && k in n))))"
    message: "the object: only metadata, spec may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"metadata\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"metadata\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"generation\",\"managedFields\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"generation\",\"managedFields\"] || n != null && k in n))))"
    message: "metadata: only generation, managedFields may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"replicas\",\"template\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"replicas\",\"template\"] || n != null && k in n))))"
    message: "spec: only replicas, template may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"replicas\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"replicas\"].orValue(null))].all(o, n == o || type(n) == int && type((o == null ? dyn(1) : o)) == int && n >= 1 && n <= 50 && n - (o == null ? dyn(1) : o) <= 5 && (o == null ? dyn(1) : o) - n <= 5))"
    message: "spec.replicas: workloads/set-replicas allows 1 to 50, by at most 5 [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"metadata\",\"spec\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"metadata\",\"spec\"] || n != null && k in n))))"
    message: "spec.template: only metadata, spec may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"metadata\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"metadata\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"annotations\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"annotations\"] || n != null && k in n))))"
    message: "spec.template.metadata: only annotations may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"metadata\"][?\"annotations\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"metadata\"][?\"annotations\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"kubectl.kubernetes.io/restartedAt\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"kubectl.kubernetes.io/restartedAt\"] || n != null && k in n))))"
    message: "spec.template.metadata.annotations: only kubectl.kubernetes.io/restartedAt may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"metadata\"][?\"annotations\"][?\"kubectl.kubernetes.io/restartedAt\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"metadata\"][?\"annotations\"][?\"kubectl.kubernetes.io/restartedAt\"].orValue(null))].all(o, n == o || (n == null || type(n) == string && n.matches(\"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[+-][0-9]{2}:[0-9]{2})$\")) && (o == null || type(o) == string && o.matches(\"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[+-][0-9]{2}:[0-9]{2})$\"))))"
    message: "spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt: workloads/restart allows the time [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"spec\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"spec\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"containers\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"containers\"] || n != null && k in n))))"
    message: "spec.template.spec: only containers may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(o, n == o || type(n) == list && type(o) == list && size(n) == size(o)))"
    message: "spec.template.spec.containers: no element may be added or removed [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(o, n == o || !(type(n) == list && type(o) == list && size(n) == size(o)) || n.all(i, n1, [o[i]].all(o1, [n1].all(n, [o1].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"resources\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"resources\"] || n != null && k in n))))))))"
    message: "spec.template.spec.containers[*]: only resources may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(o, n == o || !(type(n) == list && type(o) == list && size(n) == size(o)) || n.all(i, n1, [o[i]].all(o1, [dyn(n1[?\"resources\"].orValue(null))].all(n, [dyn(o1[?\"resources\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"limits\",\"requests\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"limits\",\"requests\"] || n != null && k in n))))))))"
    message: "spec.template.spec.containers[*].resources: only limits, requests may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(o, n == o || !(type(n) == list && type(o) == list && size(n) == size(o)) || n.all(i, n1, [o[i]].all(o1, [dyn(n1[?\"resources\"][?\"limits\"].orValue(null))].all(n, [dyn(o1[?\"resources\"][?\"limits\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"memory\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"memory\"] || n != null && k in n))))))))"
    message: "spec.template.spec.containers[*].resources.limits: only memory may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(o, n == o || !(type(n) == list && type(o) == list && size(n) == size(o)) || n.all(i, n1, [o[i]].all(o1, [dyn(n1[?\"resources\"][?\"limits\"][?\"memory\"].orValue(null))].all(n, [dyn(o1[?\"resources\"][?\"limits\"][?\"memory\"].orValue(null))].all(o, n == o || o1[?\"name\"].hasValue() && (type(n) == string || type(n) == int || type(n) == double) && isQuantity(string(n)) && (type(o) == string || type(o) == int || type(o) == double) && isQuantity(string(o)) && quantity(string(n)).compareTo(quantity(\"16Mi\")) >= 0 && quantity(string(n)).compareTo(quantity(\"8Gi\")) <= 0 && quantity(string(n)).asApproximateFloat() <= quantity(string(o)).asApproximateFloat() * 2.00000000000002 && quantity(string(o)).asApproximateFloat() <= quantity(string(n)).asApproximateFloat() * 2.00000000000002))))))"
    message: "spec.template.spec.containers[*].resources.limits.memory: workloads/set-memory-limit allows 16Mi to 8Gi, by a factor of at most 2 [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(o, n == o || !(type(n) == list && type(o) == list && size(n) == size(o)) || n.all(i, n1, [o[i]].all(o1, [dyn(n1[?\"resources\"][?\"requests\"].orValue(null))].all(n, [dyn(o1[?\"resources\"][?\"requests\"].orValue(null))].all(o, n == o || (n == null || type(n) == map) && (o == null || type(o) == map) && (n != null && o != null || size(n == null ? o : n) > 0) && (n == null || n.all(k, k in [\"memory\"] || o != null && k in o && n[k] == o[k])) && (o == null || o.all(k, k in [\"memory\"] || n != null && k in n))))))))"
    message: "spec.template.spec.containers[*].resources.requests: only memory may change [celpack grants 162efac5747290dd]"
    reason: Forbidden
  - expression: "[dyn(dyn(object)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(n, [dyn(dyn(oldObject)[?\"spec\"][?\"template\"][?\"spec\"][?\"containers\"].orValue(null))].all(o, n == o || !(type(n) == list && type(o) == list && size(n) == size(o)) || n.all(i, n1, [o[i]].all(o1, [dyn(n1[?\"resources\"][?\"requests\"][?\"memory\"].orValue(null))].all(n, [dyn(o1[?\"resources\"][?\"requests\"][?\"memory\"].orValue(null))].all(o, n == o || o1[?\"name\"].hasValue() && (type(n) == string || type(n) == int || type(n) == double) && isQuantity(string(n)) && (type(o) == string || type(o) == int || type(o) == double) && isQuantity(string(o)) && quantity(string(n)).compareTo(quantity(\"16Mi\")) >= 0 && quantity(string(n)).compareTo(quantity(\"8Gi\")) <= 0 && quantity(string(n)).asApproximateFloat() <= quantity(string(o)).asApproximateFloat() * 2.00000000000002 && quantity(string(o)).asApproximateFloat() <= quantity(string(n)).asApproximateFloat() * 2.00000000000002))))))"
    message: "spec.template.spec.containers[*].resources.requests.memory: workloads/set-memory-limit allows 16Mi to 8Gi, by a factor of at most 2 [celpack grants 162efac5747290dd]"
    reason: Forbidden
  variables:
  - expression: string(dyn(request)[?"namespace"].orValue(""))
    name: ns
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    celpack.dev/service-account: released:actor
  labels:
    app.kubernetes.io/managed-by: celpack
    celpack.dev/account: 2d28cff86b3f7a67
  name: celpack-2d28cff86b3f7a67.deployments.apps
spec:
  policyName: celpack-2d28cff86b3f7a67.deployments.apps
  validationActions:
  - Deny
