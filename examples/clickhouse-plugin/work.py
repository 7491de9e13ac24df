"""Backs up and restores a MergeTree table, one partition at a time.

Every step is safe to repeat, so work that was killed goes on from the last partition recorded.
A backup is a folder of Native files, which is complete once it has a manifest.
"""

import json
import logging
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from clickhouse import ClickHouse, ClickHouseError, literal
from journal import Journal, Record, publish, write_json


class Cancelled(Exception):
    pass


class Refused(Exception):
    """The operation cannot be done as it was asked."""


class Job:
    def __init__(self, record: Record, journal: Journal, server: ClickHouse, backups: Path) -> None:
        self._record = record
        self._journal = journal
        self._server = server
        self._folder = backups / record.params["backup"]
        self._draft = backups / f".{record.id}"
        self._database = record.params["database"]
        self._table = record.params["table"]
        self._staging = f"celpack_{record.id}"

    def run(self) -> None:
        # The end is recorded before the clean-up, or a restart would build on what was removed.
        end = self._record.ending or self._work()
        self._journal.update(self._record.key, ending=end)
        self._clean_up()
        self._journal.update(self._record.key, **end)

    def _work(self) -> dict[str, object]:
        try:
            outputs = self._backup() if self._record.type == "backup" else self._restore()
        except Cancelled:
            return {"state": "STATE_CANCELLED", "message": "cancelled on request"}
        except Exception as error:  # Whatever it was, the operation must not run for ever.
            logging.getLogger(__name__).exception("operation %s failed", self._record.key)
            return {"state": "STATE_FAILED", "message": str(error) or type(error).__name__}
        return {"state": "STATE_SUCCEEDED", "message": "", "outputs": outputs}

    def _backup(self) -> dict[str, str]:
        manifest = self._folder / "manifest.json"
        if not manifest.exists():
            self._dump()
        if json.loads(manifest.read_text())["id"] != self._record.id:
            raise Refused(f"a backup named {self._folder.name} already exists")
        return {"location": str(self._folder)}

    def _dump(self) -> None:
        manifest = self._draft / "manifest.json"
        if not manifest.exists():
            self._draft.mkdir(parents=True, exist_ok=True)
            plan = {"definition": self._definition(), "partitions": self._partitions()}
            write_json(manifest, {"id": self._record.id, **plan})

        source = self._quoted(self._table)
        for index, partition in self._remaining(json.loads(manifest.read_text())["partitions"]):
            part = self._draft / "partition.draft"
            query = f"SELECT * FROM {source} WHERE _partition_id = {literal(partition)}"
            self._server.download(query, part)
            publish(part, self._draft / f"{index}.native")
        publish(self._draft, self._folder)

    def _restore(self) -> dict[str, str]:
        if not (self._folder / "manifest.json").exists():
            raise Refused(f"there is no backup named {self._folder.name}")
        manifest = json.loads((self._folder / "manifest.json").read_text())
        outputs = {"table": f"{self._database}.{self._table}"}
        staging = self._quoted(self._staging)

        if self._record.message == "renaming" and self._staging not in self._tables():
            return outputs
        if self._table in self._tables():
            raise Refused(f"the table {outputs['table']} already exists")

        self._server.execute(f"CREATE TABLE IF NOT EXISTS {staging} {manifest['definition']}")
        for index, partition in self._remaining(manifest["partitions"]):
            # INSERT is not safe to repeat, and a killed one may still be running. So each attempt
            # fills a table of its own, whose partition then replaces that of the staging table.
            attempt = self._quoted(f"{self._staging}_{uuid.uuid4().hex}")
            self._server.execute(f"CREATE TABLE {attempt} AS {staging}")
            self._server.upload(attempt, self._folder / f"{index}.native")
            self._server.execute(
                f"ALTER TABLE {staging} REPLACE PARTITION ID {literal(partition)} FROM {attempt}"
            )
            self._server.execute(f"DROP TABLE {attempt}")
        self._journal.update(self._record.key, message="renaming")
        self._server.execute(f"RENAME TABLE {staging} TO {self._quoted(self._table)}")
        return outputs

    def _remaining(self, partitions: list[str]) -> Iterator[tuple[int, str]]:
        """The partitions still to do. Records progress, and stops for a cancellation."""
        key, total = self._record.key, len(partitions)
        for index in range(self._record.done, total):
            message = f"partition {partitions[index]}"
            if self._journal.update(key, done=index, total=total, message=message).cancelling:
                raise Cancelled
            yield index, partitions[index]
        if self._journal.update(key, done=total, total=total).cancelling:
            raise Cancelled

    def _definition(self) -> str:
        """What follows the name in the table's CREATE statement."""
        [[create]] = self._server.rows(f"SHOW CREATE TABLE {self._quoted(self._table)}")
        # A copy of a replicated table would share the original's path in ZooKeeper.
        if not re.search(r"ENGINE = (?!Replicated)\w*MergeTree", create):
            raise Refused("only MergeTree tables that are not replicated can be backed up")
        return str(create[create.index("(") :])

    def _partitions(self) -> list[str]:
        rows = self._server.rows(
            "SELECT DISTINCT partition_id FROM system.parts WHERE active"
            f" AND database = {literal(self._database)} AND table = {literal(self._table)}"
        )
        return sorted(partition for [partition] in rows)

    def _clean_up(self) -> None:
        shutil.rmtree(self._draft, ignore_errors=True)
        # If the server is gone, that is already the operation's error.
        with suppress(OSError, ClickHouseError):
            for table in self._tables() if self._record.type == "restore" else []:
                if table.startswith(self._staging):
                    self._server.execute(f"DROP TABLE {self._quoted(table)}")

    def _tables(self) -> list[str]:
        query = f"SELECT name FROM system.tables WHERE database = {literal(self._database)}"
        return [name for [name] in self._server.rows(query)]

    def _quoted(self, table: str) -> str:
        # The parameters' schema admits no character that needs escaping.
        return f"`{self._database}`.`{table}`"
