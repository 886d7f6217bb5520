"""Write reference.md from the docstrings of the public names."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path
from textwrap import dedent

import wvstats

INTRODUCTION = """Every name is reached by `import wvstats as wv`. The examples also assume
`import numpy as np, pandas as pd` and `from wvstats import *`."""
TOPICS = {
    "curves": "Learning curves",
    "models": "glm",
    "rrandom": "R's random stream",
    "scoring": "Scores and thresholds",
    "smoothers": "Smoothers",
    "plots": "Figures",
}


def topic(name: str) -> str:
    return getattr(wvstats, name).__module__.split(".")[1]


def markdown(docstring: str) -> str:
    """A NumPy docstring, with its lists of names as bullets and its examples as code."""
    text = re.sub(r":\w+:`([^`]+)`", r"`\1`", docstring).replace("``", "`")
    summary, *sections = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", text)
    parts = [summary]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        if heading == "Examples":
            parts.append(f"```pycon\n{body.strip()}\n```")
            continue
        entries = re.findall(r"^(\S.*)((?:\n(?: .*)?)*)", body, re.MULTILINE)
        bullets = [
            f"- `{name}`: {' '.join(dedent(about).split())}".rstrip(": ") for name, about in entries
        ]
        parts += [f"**{heading}**", body.strip() if heading == "Notes" else "\n".join(bullets)]
    return "\n\n".join(parts)


def call(name: str, value: object) -> str:
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return name
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(bare)}"


def entry(name: str) -> Iterator[str]:
    value = getattr(wvstats, name)
    yield from (
        f'### <a id="{topic(name)}-{name}"></a>{name}',
        f"`{call(name, value)}`",
        markdown(inspect.getdoc(value)),
    )
    owners = inspect.getmro(value) if inspect.isclass(value) else ()
    for owner in (one for one in owners if one.__module__.startswith("wvstats")):
        for label, member in vars(owner).items():
            is_member = inspect.isfunction(member) or isinstance(member, property | cached_property)
            ours = not label.startswith("_") and not label.endswith("_request")
            if (
                is_member
                and ours
                and member.__doc__
                and owner.__module__.split(".")[2:3] != ["grids"]
            ):
                yield f"#### `{call(f'{name}.{label}', member)}`"
                yield markdown(inspect.cleandoc(member.__doc__))


def reference() -> str:
    parts = ["# API reference", INTRODUCTION]
    names = sorted(
        wvstats.__all__, key=lambda name: (list(TOPICS).index(topic(name)), name.lower())
    )
    for package, group in groupby(names, topic):
        members = list(group)
        parts += [f"## {TOPICS[package]}", ", ".join(f"[{n}](#{package}-{n})" for n in members)]
        parts += [part for name in members for part in entry(name)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
