"""A plugin with every service, which keeps the contract but for the faults that it is given.

Usage: faulty.py NAME ADDRESS LOG [FAULT]...   Every request is appended to LOG, as a JSON line.
"""

import json
import os
import re
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from contract import pb, rpc
from google.protobuf.json_format import MessageToDict

NAME, ADDRESS, LOG, *FAULTS = sys.argv[1:]
HOOKS = [pb.HookPoint(event="failover", phase=phase) for phase in ["PHASE_BEFORE", "PHASE_AFTER"]]
STEPS = 3
# Clears a terminal, starts a log line and reverses what follows.
NOISE = "\x1b[2J\n\u202e" if "noisy" in FAULTS else ""
Code = grpc.StatusCode
Context = grpc.ServicerContext


def log(request: Any) -> None:
    with Path(LOG).open("a") as file:
        file.write(json.dumps(MessageToDict(request)) + "\n")


class Faulty:
    def __init__(self) -> None:
        self.operations: dict[str, tuple[str, Any]] = {}

    def Describe(self, request: Any, context: Context) -> Any:
        schema: dict[str, Any] = {"type": "object", "properties": {"to": {"type": "string"}}}
        for _ in range(30 if "exponential-schema" in FAULTS else 0):
            schema = {"type": "object", "anyOf": [schema], "unevaluatedProperties": False}
        if "remote-schema" in FAULTS:
            schema["$ref"] = "https://schemas.invalid/params.json"
        operation = pb.OperationType(
            name="rebalance", description=NOISE, params_schema_json=json.dumps(schema)
        )
        return pb.DescribeResponse(
            name="Not A Label" if "bad-name" in FAULTS else NAME,
            version=f"1{NOISE}",
            hooks=HOOKS * (33 if "many-hooks" in FAULTS else 1),
            operations=[operation] * (65 if "many-operations" in FAULTS else 1),
            diagnoses=True,
            notifications=True,
        )

    def Probe(self, request: Any, context: Context) -> Any:
        return pb.ProbeResponse(ready="not-ready" not in FAULTS, reason=f"warming up{NOISE}")

    def Call(self, request: Any, context: Context) -> Any:
        log(request)
        if request.point not in HOOKS and "any-hook" not in FAULTS:
            context.abort(Code.INVALID_ARGUMENT, "unknown hook")
        if "hang" in FAULTS:
            ended = threading.Event()
            context.add_callback(ended.set)
            ended.wait()
        if "crash" in FAULTS:
            context.abort(Code.INTERNAL, f"login with password=hunter2hunter2 failed{NOISE}")
        if "no-verdict" in FAULTS:
            return pb.CallResponse()
        if "huge" in FAULTS:
            return pb.CallResponse(verdict="VERDICT_CONTINUE", reason="x" * 2_000_000)
        if "veto" in FAULTS:
            reason = "\x1b[2Jpassword=hunter2hunter2 " + "no " * 5000
            return pb.CallResponse(verdict="VERDICT_VETO", reason=reason)
        if "busy" in FAULTS or "retries-late" in FAULTS:
            wait = 90 if "busy" in FAULTS else 3601
            return pb.CallResponse(verdict="VERDICT_RETRY", reason="busy", retry_after_seconds=wait)
        return pb.CallResponse(verdict="VERDICT_CONTINUE")

    def Start(self, request: Any, context: Context) -> Any:
        log(request)
        if "any-key" not in FAULTS and not re.fullmatch(r"\w[\w.-]{0,127}", request.key):
            context.abort(Code.INVALID_ARGUMENT, "malformed key")
        if "any-type" not in FAULTS and request.type != "rebalance":
            context.abort(Code.INVALID_ARGUMENT, "unknown type")
        if "any-params" not in FAULTS and not request.params_json.startswith("{"):
            context.abort(Code.INVALID_ARGUMENT, "the parameters are not an object")

        asked = f"{request.type} {request.resource.name} {request.params_json}"
        new = pb.Operation(key=request.key, id=uuid.uuid4().hex, state="STATE_RUNNING", total=STEPS)
        new.message = NOISE
        new.outputs.update({f"n{n}": NOISE for n in range(33 if "many-outputs" in FAULTS else 1)})
        recorded, operation = self.operations.setdefault(request.key, (asked, new))
        if recorded != asked and "no-conflict" not in FAULTS:
            context.abort(Code.ALREADY_EXISTS, "the key belongs to another request")
        return pb.StartResponse(operation=new if "duplicates" in FAULTS else operation)

    def Get(self, request: Any, context: Context) -> Any:
        if "forgets" in FAULTS:
            self.operations.clear()
        operation = self.find(request.key, context)
        if operation.state == pb.Operation.STATE_RUNNING:
            operation.done += -1 if "regresses" in FAULTS and operation.done == 2 else 1
            if operation.done == STEPS:
                operation.state = pb.Operation.STATE_SUCCEEDED
        return pb.GetResponse(operation=operation)

    def Cancel(self, request: Any, context: Context) -> Any:
        operation = self.find(request.key, context)
        stoppable = operation.state == pb.Operation.STATE_RUNNING or "cancels-late" in FAULTS
        if stoppable and "ignores-cancel" not in FAULTS:
            operation.state = pb.Operation.STATE_CANCELLED
        return pb.CancelResponse(operation=operation)

    def find(self, key: str, context: Context) -> Any:
        if key not in self.operations:
            context.abort(Code.UNKNOWN if "wrong-code" in FAULTS else Code.NOT_FOUND, "unknown key")
        return self.operations[key][1]

    def Diagnose(self, request: Any, context: Context) -> Any:
        log(request)
        actions = ["workloads/set-replicas"] if "ungranted" in FAULTS else request.actions
        limit = "1Ti" if "greedy" in FAULTS else "384Mi"
        proposals = [
            pb.Proposal(
                action=action + NOISE,
                target=len(request.resources) - ("stray-target" not in FAULTS),
                params_json=json.dumps({"container": request.finding.key, "limit": limit}),
            )
            for action in actions
        ]
        diagnosis = pb.Diagnosis(
            cause="not camel case" if "bad-cause" in FAULTS else "CacheTooLarge",
            summary=f"The cache does not fit.{NOISE}",
            advice=NOISE,
            evidence={"dsn": f"postgres://app:hunter2hunter2@db/shop{NOISE}"},
            proposal=next(iter(proposals), None),
        )
        return pb.DiagnoseResponse(diagnoses=[diagnosis] * (17 if "wordy" in FAULTS else 1))

    def Notify(self, request: Any, context: Context) -> Any:
        log(request)
        return pb.NotifyResponse()


class Guard(grpc.ServerInterceptor):
    """Checks clients after the handshake. The first peer stands for one with a certificate."""

    def __init__(self) -> None:
        self.friend: str | None = None

    def intercept_service(self, continuation: Any, details: Any) -> Any:
        handler = continuation(details)
        is_identity = "Identity" in details.method

        def guarded(request: Any, context: Context) -> Any:
            self.friend = self.friend or context.peer()
            if context.peer() != self.friend:
                if "dies-on-strangers" in FAULTS:
                    os._exit(1)
                if "trips-on-strangers" in FAULTS:
                    context.abort(Code.INTERNAL, "no peer certificate to read")
                if "guards-all" in FAULTS or ("guards-identity" in FAULTS and is_identity):
                    context.abort(Code.UNAUTHENTICATED, "show a certificate")
            return handler.unary_unary(request, context)

        return handler and handler._replace(unary_unary=guarded)


def main() -> None:
    plugin = Faulty()
    server = grpc.server(ThreadPoolExecutor(max_workers=8), interceptors=[Guard()])
    for service in ["Identity", "Hooks", "Operations", "Diagnoses", "Notifications"]:
        if f"no-{service}" not in FAULTS:
            getattr(rpc, f"add_{service}Servicer_to_server")(plugin, server)
    if "any-client" in FAULTS:
        key, chain = (Path(name).read_bytes() for name in ["server/tls.key", "server/tls.crt"])
        server.add_secure_port(ADDRESS, grpc.ssl_server_credentials([(key, chain)]))
    else:
        server.add_insecure_port(ADDRESS)
    server.start()
    server.wait_for_termination()


if __name__ == "__main__":
    main()
