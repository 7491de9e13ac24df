"""The durable record of operations: one JSON file for each key."""

import json
import os
import threading
import uuid
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

RUNNING = "STATE_RUNNING"


@dataclass(frozen=True)
class Record:
    key: str
    type: str
    resource: list[str]
    params: dict[str, str]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    state: str = RUNNING
    cancelling: bool = False
    ending: dict[str, object] | None = None
    done: int = 0
    total: int = 0
    message: str = "queued"
    outputs: dict[str, str] = field(default_factory=dict)

    def asks_the_same(self, other: "Record") -> bool:
        return (self.type, self.resource, self.params) == (other.type, other.resource, other.params)


class Journal:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory
        self._lock = threading.Lock()
        records = (Record(**json.loads(path.read_text())) for path in directory.glob("*.json"))
        self._records = {record.key: record for record in records}

    def add(self, record: Record) -> Record:
        """Records `record` unless its key is taken, and returns the key's owner."""
        with self._lock:
            return self._records.get(record.key) or self._save(record)

    def update(self, key: str, **changes: Any) -> Record:
        """Changes a running operation. A finished one stays as it is."""
        with self._lock:
            record = self._records[key]
            return self._save(replace(record, **changes)) if record.state == RUNNING else record

    def get(self, key: str) -> Record | None:
        with self._lock:
            return self._records.get(key)

    def running(self) -> list[Record]:
        with self._lock:
            return [record for record in self._records.values() if record.state == RUNNING]

    def _save(self, record: Record) -> Record:
        write_json(self._directory / f"{record.key}.json", asdict(record))
        self._records[record.key] = record
        return record


def write_json(path: Path, value: object) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value))
    publish(draft, path)


def publish(draft: Path, path: Path) -> None:
    """Renames `draft` so that, after a crash, `path` is either whole or as it was."""
    _sync(draft)
    draft.rename(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
