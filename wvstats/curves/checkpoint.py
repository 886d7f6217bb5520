"""Finished fits on disk, as JSON lines: a header, then a line for each finished batch."""

import json
import os
from pathlib import Path
from typing import Any

FORMAT = "wvstats learning curve checkpoint"
VERSION = 1


class Checkpoint:
    """``rows`` holds what earlier runs finished. A file from another run is refused untouched."""

    def __init__(self, path: str | os.PathLike[str], fingerprint: dict[str, str]) -> None:
        self._path = Path(path).expanduser()
        self.rows: list[dict[str, Any]] = []
        content = self._path.read_bytes() if self._path.exists() else b""
        if not content:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._append({"format": FORMAT, "version": VERSION, "run": fingerprint})
            return

        header, *lines = content.split(b"\n")
        self._check_header(header if lines else b"", fingerprint)
        *batches, torn = lines
        try:
            self.rows = [row for line in batches for row in json.loads(line)]
        except (TypeError, ValueError) as error:
            raise self._refusal(f"is damaged ({error})") from error
        # A kill can cut the last line short. Its fits are simply done again.
        os.truncate(self._path, len(content) - len(torn))

    def save(self, rows: list[dict[str, Any]]) -> None:
        self._append(rows)

    def _append(self, record: object) -> None:
        with self._path.open("ab") as file:
            file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")

    def _check_header(self, line: bytes, fingerprint: dict[str, str]) -> None:
        try:
            header = json.loads(line)
        except ValueError:
            header = None
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise self._refusal("is not a wvstats checkpoint")
        if header["version"] != VERSION:
            raise self._refusal(
                f"has format version {header['version']}; this wvstats reads {VERSION}"
            )
        if changed := [
            part for part in fingerprint if header["run"].get(part) != fingerprint[part]
        ]:
            reason = f"is from another run: it differs in {', '.join(changed)}"
            if changed == ["data"]:
                reason += " (a mk_data without rng must be seeded afresh, as it was then)"
            raise self._refusal(reason)

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"checkpoint {str(self._path)!r} {reason}. It was left as it is; "
            "give another path, or delete it to start again."
        )
