#!/usr/bin/env python3
"""Writes the table of built-in kinds from the API server that kubectl points at.

    scripts/builtin_types.py src/language/schema/builtin

`src/language/schema/builtin/mod.rs` describes the two files. The server is only read from, and sent
dry-run requests.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SCALARS = {
    "resource.Quantity": "quantity",
    "intstr.IntOrString": "int-or-string",
    "meta.v1.Time": "time",
    "meta.v1.MicroTime": "time",
}

# Fields that the server's Go code fills in, which OpenAPI does not show. `check_samples` holds
# this list to the server's word.
DEFAULTED = {
    "apps.v1.DaemonSetSpec": "revisionHistoryLimit",
    "apps.v1.DaemonSetUpdateStrategy": "type",
    "apps.v1.DeploymentSpec": "progressDeadlineSeconds replicas revisionHistoryLimit",
    "apps.v1.DeploymentStrategy": "type",
    "apps.v1.ReplicaSetSpec": "replicas",
    "apps.v1.StatefulSetSpec": "podManagementPolicy replicas revisionHistoryLimit",
    "apps.v1.StatefulSetUpdateStrategy": "type",
    "admissionregistration.v1.MutatingWebhook": "failurePolicy matchPolicy timeoutSeconds",
    "admissionregistration.v1.ValidatingWebhook": "failurePolicy matchPolicy timeoutSeconds",
    "autoscaling.v1.HorizontalPodAutoscalerSpec": "minReplicas",
    "autoscaling.v2.HorizontalPodAutoscalerSpec": "metrics minReplicas",
    "batch.v1.CronJobSpec": "concurrencyPolicy failedJobsHistoryLimit "
    "successfulJobsHistoryLimit suspend",
    "core.v1.Container": "image imagePullPolicy terminationMessagePath terminationMessagePolicy",
    "core.v1.NamespaceStatus": "phase",
    "core.v1.PersistentVolumeClaimSpec": "accessModes volumeMode",
    "core.v1.PersistentVolumeClaimStatus": "phase",
    "core.v1.PersistentVolumeSpec": "accessModes capacity persistentVolumeReclaimPolicy volumeMode",
    "core.v1.PersistentVolumeStatus": "phase",
    "core.v1.PodSpec": "dnsPolicy restartPolicy schedulerName securityContext "
    "terminationGracePeriodSeconds",
    "core.v1.PodStatus": "phase qosClass",
    "core.v1.Probe": "failureThreshold periodSeconds successThreshold timeoutSeconds",
    "core.v1.Secret": "type",
    "core.v1.ServicePort": "targetPort",
    "core.v1.ServiceSpec": "type",
    "storage.v1.StorageClass": "reclaimPolicy volumeBindingMode",
}

# Fields that OpenAPI calls required and the server sends as null, which a rule sees as absent.
NULLABLE = {"discovery.v1.EndpointSlice": "endpoints", "events.v1.Event": "eventTime"}

# The groups whose objects all have a `metadata.generation`.
GROUPS_WITH_GENERATION = {"apps", "batch", "policy"}


@dataclass(frozen=True)
class Kind:
    api_version: str
    name: str
    plural: str
    namespaced: bool
    type_name: str

    def line(self) -> str:
        group, _, version = self.api_version.rpartition("/")
        scope = "namespaced" if self.namespaced else "cluster"
        return f"{group}/{self.name} {version} {self.plural} {scope} {self.type_name}"


@dataclass(frozen=True)
class Field:
    schema: Json
    always_present: bool


Types = dict[str, dict[str, Field]]


def main(directory: Path) -> None:
    kinds: list[Kind] = []
    types: Types = {}
    for api_version in api_versions():
        components = get(f"/openapi/v3{prefix(api_version)}")["components"]["schemas"]
        for name, schema in components.items():
            if "properties" in schema:
                types[short(name)] = fields_of(short(name), schema)
        kinds.extend(kinds_of(api_version, components))

    for namespaced in (False, True):
        for generation in (False, True):
            add_metadata(types, namespaced, generation)
    add_special_cases(types)
    for kind in kinds:
        make_root(types, kind)
    check_samples(types, kinds)

    used = {name for kind in kinds for name in reachable(types, kind.type_name, set())}
    used.update(name for name in types if name.startswith("meta.v1.ObjectMeta"))
    # The sort is stable, so the server's preferred version of a kind stays first.
    kinds.sort(key=lambda kind: kind.line().split()[0])
    write(directory / "kinds.txt", [kind.line() for kind in kinds])
    write(directory / "types.txt", [type_line(types, name) for name in sorted(used)])


def kubectl(*args: str, stdin: str = "") -> Json:
    answer: Json = json.loads(subprocess.check_output(["kubectl", *args], input=stdin, text=True))
    return answer


def get(path: str) -> Json:
    return kubectl("get", "--raw", path)


def api_versions() -> list[str]:
    groups = get("/apis")["groups"]
    return [
        "v1",
        *(version["groupVersion"] for group in groups for version in group["versions"]),
    ]


def prefix(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def short(reference: str) -> str:
    """`#/components/schemas/io.k8s.api.core.v1.Pod` is `core.v1.Pod`."""
    parts = reference.split(".")
    return ".".join(parts[-3:] if parts[-2].startswith("v") else parts[-2:])


def target(schema: Json) -> str | None:
    reference = schema.get("allOf", [schema])[0].get("$ref")
    return short(reference) if reference else None


def fields_of(name: str, schema: Json) -> dict[str, Field]:
    properties: dict[str, Json] = schema["properties"]
    defaulted = set(DEFAULTED.get(name, "").split())
    nullable = set(NULLABLE.get(name, "").split())
    if unknown := (defaulted | nullable) - properties.keys():
        sys.exit(f"{name} has no field {sorted(unknown)}")

    # A default of `{}`, `""` or `0` marks a Go field that is serialised even when it is empty.
    defaulted.update(field for field, value in properties.items() if "default" in value)
    present = (defaulted | set(schema.get("required", []))) - nullable
    if name.endswith(("Reference", "Selector", "Source", "Projection")):
        # `LocalObjectReference.name` declares a default, yet is left out when empty.
        present -= {"name"} - set(schema.get("required", []))
    return {field: Field(value, field in present) for field, value in properties.items()}


def kinds_of(api_version: str, components: dict[str, Json]) -> Iterator[Kind]:
    group, _, version = api_version.rpartition("/")
    for resource in get(prefix(api_version))["resources"]:
        if "/" in resource["name"] or "list" not in resource["verbs"]:
            continue
        identity = {"group": group, "version": version, "kind": resource["kind"]}
        (name,) = (
            name
            for name, schema in components.items()
            if identity in schema.get("x-kubernetes-group-version-kind", [])
        )
        yield Kind(
            api_version,
            resource["kind"],
            resource["name"],
            resource["namespaced"],
            short(name),
        )


def metadata_name(namespaced: bool, generation: bool) -> str:
    return "meta.v1.ObjectMeta+stored" + "+namespace" * namespaced + "+generation" * generation


def requiring(fields: dict[str, Field], names: list[str]) -> dict[str, Field]:
    return fields | {name: Field(fields[name].schema, True) for name in names}


def add_metadata(types: Types, namespaced: bool, generation: bool) -> None:
    """A stored object's metadata has fields that a pod template's lacks."""
    filled = ["name", "uid", "resourceVersion", "creationTimestamp"]
    filled += ["namespace"] * namespaced + ["generation"] * generation
    types[metadata_name(namespaced, generation)] = requiring(types["meta.v1.ObjectMeta"], filled)


def add_special_cases(types: Types) -> None:
    # A Job gets defaults that a CronJob's template does not.
    filled = ["backoffLimit", "completionMode", "parallelism", "selector", "suspend"]
    types["batch.v1.JobSpec+stored"] = requiring(types["batch.v1.JobSpec"], filled)
    types["batch.v1.Job"]["spec"] = Field({"$ref": "batch.v1.JobSpec+stored"}, True)

    # The server refuses a claim that requests no storage.
    quantity = {"$ref": "resource.Quantity"}
    types["core.v1.Storage"] = {"storage": Field(quantity, True), "*": Field(quantity, False)}
    resources = types["core.v1.VolumeResourceRequirements"]
    resources["requests"] = Field({"$ref": "core.v1.Storage"}, True)


def make_root(types: Types, kind: Kind) -> None:
    fields = types[kind.type_name]
    generation = kind.api_version.split("/")[0] in GROUPS_WITH_GENERATION
    fields["metadata"] = Field({"$ref": metadata_name(kind.namespaced, generation)}, True)
    fields |= requiring(fields, ["apiVersion", "kind"])
    # A manifest has no status, and `celpack test` tries every rule without one.
    if "status" in fields:
        fields["status"] = Field(fields["status"].schema, False)


def check_samples(types: Types, kinds: list[Kind]) -> None:
    """Has the server complete minimal objects, and stops if it leaves out a promised field."""
    samples = Path(__file__).with_name("minimal-objects.yaml")
    roots = {(kind.api_version, kind.name): kind.type_name for kind in kinds}
    for sample in samples.read_text().split("---\n"):
        item = kubectl("create", "--dry-run=server", "-o=json", "-f=-", stdin=sample)
        root = {"$ref": roots[item["apiVersion"], item["kind"]]}
        if absent := list(missing(types, root, item, item["kind"])):
            sys.exit(f"the server did not fill in {', '.join(absent)}")


def missing(types: Types, schema: Json, value: object, path: str) -> Iterator[str]:
    if isinstance(value, list):
        for element in value:
            yield from missing(types, schema.get("items", {}), element, f"{path}[]")
    elif isinstance(value, dict):
        for name, field in types.get(target(schema) or "", {}).items():
            if value.get(name) is not None:
                yield from missing(types, field.schema, value[name], f"{path}.{name}")
            elif field.always_present and name != "resourceVersion":  # A dry run stores nothing.
                yield f"{path}.{name}"


def reachable(types: Types, name: str | None, seen: set[str]) -> set[str]:
    if name in types and name not in seen:
        seen.add(name)
        for field in types[name].values():
            schema = field.schema
            while inner := schema.get("items") or schema.get("additionalProperties"):
                schema = inner
            reachable(types, target(schema), seen)
    return seen


def type_line(types: Types, name: str) -> str:
    fields = (
        f"{field_name}{'!' if field.always_present else '?'}{expression(types, field.schema)}"
        for field_name, field in sorted(types[name].items())
    )
    return f"{name} {';'.join(fields)}"


def expression(types: Types, schema: Json) -> str:
    if name := target(schema):
        return name if name in types else SCALARS.get(name, "any")
    match schema["type"]:
        case "array":
            keys = ",".join(schema.get("x-kubernetes-list-map-keys", []))
            return f"[{keys}]{expression(types, schema['items'])}"
        case "object":
            return "{}" + expression(types, schema["additionalProperties"])
        case "string" if "enum" in schema:
            return "=" + "|".join(schema["enum"])
        case "integer":
            return str(schema["format"])
        case scalar:
            return str(scalar)


def write(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
