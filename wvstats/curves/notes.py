"""What can happen to a fit, and the one warning that sums it up."""

from collections import Counter
from collections.abc import Iterable

ALIASED = "aliased"
SEPARATED = "separated"
NOT_CONVERGED = "not converged"
ONE_CLASS = "one class"
UNSEEN_LEVEL = "unseen level"
MISSING_CELLS = "missing cells"
DEFAULT_THRESHOLD = "default threshold"
WARNED = "warned"
FAILED = "failed"
SEPARATOR = "; "


class CurveWarning(UserWarning):
    """Some fits of a learning curve have notes, or some rows were left out."""


def join(notes: Iterable[str]) -> str:
    return SEPARATOR.join(note.replace(SEPARATOR, ", ") for note in dict.fromkeys(notes))


def with_reason(note: str, error: BaseException) -> str:
    reason = " ".join(str(error).split())
    return f"{note}: {type(error).__name__}: {reason}"


def first_failure(note: str) -> str | None:
    return next((part for part in note.split(SEPARATOR) if part.startswith(FAILED)), None)


def sum_up(notes: Iterable[str], rows_left_out: int) -> str:
    """The text of the warning; empty if there is nothing to tell."""
    notes = list(notes)
    noted = [note for note in notes if note]
    sentences = [left_out(rows_left_out)] if rows_left_out else []
    if noted:
        kinds = Counter(
            kind
            for note in noted
            for kind in dict.fromkeys(part.partition(":")[0] for part in note.split(SEPARATOR))
        )
        counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
        sentences.append(f"{len(noted):,} of {len(notes):,} fits have a note: {counts}.")
    if failure := next(filter(None, map(first_failure, noted)), None):
        sentences.append(f"The first one {failure}")
    return " ".join(sentences)


def left_out(rows: int) -> str:
    return f"{rows:,} rows with missing cells were left out, for every model."
