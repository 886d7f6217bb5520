"""Runs batches through joblib, in threads, in processes or on a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import islice

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from wvstats.curves.evaluate import Results, Study, fit_and_score, single_threaded
from wvstats.curves.plan import Batch

# Workers wait for one another at the end of a wave, so a wave holds many batches for each,
# unless drawing them would keep finished fits from being saved and shown.
WAVE_BATCHES_PER_WORKER, WAVE_SECONDS = 16, 0.5


def run(study: Study, batches: Iterator[Batch], n_jobs: int) -> Iterator[Results]:
    """Each batch's results, as they finish."""
    # joblib would pull batches in threads of its own. A mk_data that must run in this thread
    # draws each wave while the workers are busy with the one before.
    workers = max(2, effective_n_jobs(n_jobs))
    wave = list(islice(batches, 2 * workers if study.source.draws_in_caller else None))
    # Formulas spend their time in compiled code, so threads serve and nothing is copied.
    in_python = study.source.is_slow or study.problem.has_estimators
    parallel = Parallel(
        n_jobs if len(wave) > 1 else 1,
        prefer="processes" if in_python else "threads",
        return_as="generator_unordered",
    )
    with _task(study) as task, single_threaded(), parallel:
        while wave:
            finished = parallel(delayed(task)(batch) for batch in wave)
            try:
                wave = _next_wave(batches, workers)
            except Exception:
                yield from finished  # So that they reach the checkpoint.
                raise
            yield from finished


def _next_wave(batches: Iterator[Batch], workers: int) -> list[Batch]:
    wave, deadline = [], time.monotonic() + WAVE_SECONDS
    for batch in islice(batches, WAVE_BATCHES_PER_WORKER * workers):
        wave.append(batch)
        if len(wave) >= workers and time.monotonic() > deadline:
            break
    return wave


def _task(study: Study) -> AbstractContextManager[Callable[[Batch], Results]]:
    client = getattr(get_active_backend()[0], "client", None)
    if client is None:
        return nullcontext(partial(fit_and_score, study))
    from wvstats.curves.cluster import held_by_workers  # Dask is optional.

    return held_by_workers(study, client)
