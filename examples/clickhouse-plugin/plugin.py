"""A celpack plugin that backs up and restores ClickHouse tables."""

import argparse
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from clickhouse import ClickHouse, ClickHouseError
from contract import pb, rpc
from journal import Journal, Record
from work import Job

KEY = r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}"
NAME = r"[A-Za-z_][A-Za-z0-9_]{0,63}"
PARAMS = {"database": NAME, "table": NAME, "backup": KEY}
SCHEMA = {
    "type": "object",
    "required": list(PARAMS),
    "additionalProperties": False,
    "properties": {name: {"type": "string", "pattern": f"^{p}$"} for name, p in PARAMS.items()},
}
OPERATIONS = {
    "backup": "Copies a table into a new, named backup.",
    "restore": "Creates a new table from a backup.",
}
SCALE_DOWN = pb.HookPoint(event="scale-down", phase="PHASE_BEFORE")
Context = grpc.ServicerContext


class Plugin:
    """The Identity, Hooks and Operations services."""

    def __init__(self, server: ClickHouse, data: Path) -> None:
        self._server = server
        self._backups = data / "backups"
        self._journal = Journal(data / "operations")

    def resume(self) -> None:
        for record in self._journal.running():
            self._spawn(record)

    def Describe(self, request: Any, context: Context) -> Any:
        operations = [
            pb.OperationType(name=name, description=text, params_schema_json=json.dumps(SCHEMA))
            for name, text in OPERATIONS.items()
        ]
        return pb.DescribeResponse(
            name="clickhouse", version="1.0.0", hooks=[SCALE_DOWN], operations=operations
        )

    def Probe(self, request: Any, context: Context) -> Any:
        try:
            self._server.rows("SELECT 1", timeout=5)
        except (OSError, ClickHouseError) as error:
            return pb.ProbeResponse(ready=False, reason=f"ClickHouse does not answer: {error}")
        return pb.ProbeResponse(ready=True)

    def Call(self, request: Any, context: Context) -> Any:
        if request.point != SCALE_DOWN:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "unknown hook")
        for record in self._journal.running():
            if record.resource == identity(request.resource):
                reason = f"the {record.type} {record.key} is running"
                return pb.CallResponse(verdict="VERDICT_VETO", reason=reason)
        return pb.CallResponse(verdict="VERDICT_CONTINUE")

    def Start(self, request: Any, context: Context) -> Any:
        try:
            asked = parse(request)
        except ValueError as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        record = self._journal.add(asked)
        if record is asked:
            self._spawn(record)
        elif not record.asks_the_same(asked):
            context.abort(grpc.StatusCode.ALREADY_EXISTS, "the key belongs to another request")
        return pb.StartResponse(operation=message(record))

    def Get(self, request: Any, context: Context) -> Any:
        return pb.GetResponse(operation=message(self._find(request.key, context)))

    def Cancel(self, request: Any, context: Context) -> Any:
        record = self._journal.update(self._find(request.key, context).key, cancelling=True)
        return pb.CancelResponse(operation=message(record))

    def _find(self, key: str, context: Context) -> Record:
        return self._journal.get(key) or context.abort(grpc.StatusCode.NOT_FOUND, "unknown key")

    def _spawn(self, record: Record) -> None:
        job = Job(record, self._journal, self._server, self._backups)
        threading.Thread(target=job.run, daemon=True).start()


def parse(request: Any) -> Record:
    """Checks a request again: the names in it become paths and SQL."""
    if not re.fullmatch(KEY, request.key):
        raise ValueError("malformed key")
    if request.type not in OPERATIONS:
        raise ValueError("unknown operation type")
    params = json.loads(request.params_json)
    if not isinstance(params, dict) or params.keys() != PARAMS.keys():
        raise ValueError(f"the parameters are {', '.join(PARAMS)}")
    for name, pattern in PARAMS.items():
        if not isinstance(params[name], str) or not re.fullmatch(pattern, params[name]):
            raise ValueError(f"{name} must match {pattern}")
    return Record(request.key, request.type, identity(request.resource), params)


def identity(resource: Any) -> list[str]:
    group = resource.api_version.rpartition("/")[0]
    return [group, resource.kind, resource.namespace, resource.name, resource.uid]


def message(record: Record) -> Any:
    fields = ["key", "id", "state", "done", "total", "message", "outputs"]
    return pb.Operation(**{name: getattr(record, name) for name in fields})


def credentials(folder: Path) -> grpc.ServerCredentials:
    """Mutual TLS from a mounted Secret, read again for each connection so that it can rotate."""

    def load() -> grpc.ServerCertificateConfiguration:
        key, chain, ca = ((folder / name).read_bytes() for name in ["tls.key", "tls.crt", "ca.crt"])
        return grpc.ssl_server_certificate_configuration([(key, chain)], ca)

    return grpc.dynamic_ssl_server_credentials(load(), load, require_client_authentication=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listen", required=True, help="HOST:PORT, or unix:PATH")
    parser.add_argument("--clickhouse", required=True, help="the URL of its HTTP interface")
    parser.add_argument("--data", required=True, type=Path, help="a persistent folder")
    security = parser.add_mutually_exclusive_group(required=True)
    security.add_argument("--tls", type=Path, help="a folder with tls.crt, tls.key and ca.crt")
    security.add_argument("--plaintext", action="store_true", help="for a sidecar")
    args = parser.parse_args()

    plugin = Plugin(ClickHouse(args.clickhouse), args.data)
    server = grpc.server(ThreadPoolExecutor(max_workers=8), options=[("grpc.so_reuseport", 0)])
    rpc.add_IdentityServicer_to_server(plugin, server)
    rpc.add_HooksServicer_to_server(plugin, server)
    rpc.add_OperationsServicer_to_server(plugin, server)
    if args.tls:
        server.add_secure_port(args.listen, credentials(args.tls))
    else:
        server.add_insecure_port(args.listen)
    plugin.resume()
    server.start()
    server.wait_for_termination()


if __name__ == "__main__":
    main()
