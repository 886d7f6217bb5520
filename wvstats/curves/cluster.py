"""Keeps a study on every worker of a Dask cluster, so that tasks carry only its name.

Scattered data would not do: Dask thins out its copies, and the last one dies with its worker.
A plugin is given once to each worker, including those that join or restart later.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

from distributed import Client, WorkerPlugin

from wvstats.curves.evaluate import Results, Study, fit_and_score
from wvstats.curves.plan import Batch

_STUDIES: dict[str, Study] = {}


class HeldStudy(WorkerPlugin):
    def __init__(self, study: Study) -> None:
        self.name, self.study = f"wvstats-{uuid4().hex}", study

    def setup(self, worker: Any) -> None:
        _STUDIES[self.name] = self.study

    def teardown(self, worker: Any) -> None:
        _STUDIES.pop(self.name, None)


@contextmanager
def held_by_workers(study: Study, client: Client) -> Iterator[Callable[[Batch], Results]]:
    """``fit_and_score`` for this study, as a function that is cheap to send."""
    plugin = HeldStudy(study)
    client.register_plugin(plugin)
    plugin.setup(None)  # joblib works in this process while a cluster has only one core.
    try:
        yield partial(_fit_and_score_held, plugin.name)
    finally:
        plugin.teardown(None)
        client.unregister_worker_plugin(plugin.name)


def _fit_and_score_held(name: str, batch: Batch) -> Results:
    return fit_and_score(_STUDIES[name], batch)
