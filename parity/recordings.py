"""Where R's recorded answers are kept: JSON, compressed because no one edits it."""

import gzip
import json
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "tests" / "recorded"


@cache
def load(name):
    return json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))


def save(name, answers):
    text = json.dumps(_rounded(answers), separators=(",", ":"))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def _rounded(value):
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return float(f"{value:.12g}") if isinstance(value, float) else value
