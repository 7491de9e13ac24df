"""Just enough of ClickHouse's HTTP interface."""

import json
import os
import shutil
import urllib.error
import urllib.parse
import urllib.request
from http.client import HTTPResponse
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 600


class ClickHouseError(Exception):
    """The server refused a query, or its answer was incomplete."""


class ClickHouse:
    def __init__(self, url: str) -> None:
        self._url = url
        self._headers = {
            "X-ClickHouse-User": os.environ.get("CLICKHOUSE_USER", "default"),
            "X-ClickHouse-Key": os.environ.get("CLICKHOUSE_PASSWORD", ""),
        }

    def execute(self, query: str) -> None:
        # In the body, since a table's definition can be too long for a URL.
        self._post({}, query.encode()).close()

    def rows(self, query: str, timeout: float = TIMEOUT_SECONDS) -> list[list[Any]]:
        with self._post({}, f"{query} FORMAT JSONCompact".encode(), timeout) as response:
            data: list[list[Any]] = json.load(response)["data"]
            return data

    def download(self, query: str, path: Path) -> None:
        # Without the wait, an error in mid-stream would arrive as text after "200 OK".
        settings = {"query": f"{query} FORMAT Native", "wait_end_of_query": "1"}
        with self._post(settings, b"") as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)

    def upload(self, table: str, path: Path) -> None:
        with path.open("rb") as file:
            self._post({"query": f"INSERT INTO {table} FORMAT Native"}, file).close()

    def _post(
        self, settings: dict[str, str], body: Any, timeout: float = TIMEOUT_SECONDS
    ) -> HTTPResponse:
        url = f"{self._url}/?{urllib.parse.urlencode(settings)}"
        request = urllib.request.Request(url, body, self._headers, method="POST")
        try:
            response: HTTPResponse = urllib.request.urlopen(request, timeout=timeout)
        except urllib.error.HTTPError as error:
            raise ClickHouseError(error.read(500).decode(errors="replace").strip()) from None
        return response


def literal(text: str) -> str:
    """`text` as an SQL string."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
