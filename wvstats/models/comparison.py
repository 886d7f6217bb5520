"""Analysis of deviance: term by term, between fits, and dropping one term at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from wvstats.arguments import one_of
from wvstats.models.estimate import rank_of
from wvstats.models.notices import warn

if TYPE_CHECKING:
    from wvstats.models.fit import GlmFit

_TESTS = ("none", "Chisq", "LRT", "F")


def anova(fit: GlmFit, *others: GlmFit, test: str | None = None) -> pd.DataFrame:
    """R's analysis of deviance, under R's column names.

    Parameters
    ----------
    fit, *others : GlmFit
        One fit gives a row per term, added first to last. Several nested fits of the same rows
        give a row each, tested against the row above.
    test : {"Chisq", "LRT", "F", "none"}, optional
        By default "Chisq" for binomial and poisson, and "F" where the dispersion is estimated.

    Examples
    --------
    >>> import pandas as pd, wvstats as wv
    >>> visits = pd.DataFrame({"day": [1, 2, 3, 4, 5], "n": [2, 3, 6, 7, 12]})
    >>> flat, trend = (wv.glm(f, visits, family="poisson") for f in ["n ~ 1", "n ~ day"])
    >>> wv.anova(flat, trend)["Df"].tolist()
    [nan, 1.0]
    """
    fits = [fit, *others]
    _require_comparable(fits)
    if others:
        labels: Sequence = range(1, len(fits) + 1)
        sizes = [(each.df_residual, each.deviance) for each in fits]
    else:
        labels = ["NULL", *fit.design.terms.labels]
        sizes = [(fit.df_null, fit.null_deviance)]
        sizes += [_refit(fit, fit.design.column_terms <= last) for last in range(1, len(labels))]
    table = pd.DataFrame(sizes, labels, ["Resid. Df", "Resid. Dev"])
    df, gain = -table["Resid. Df"].diff() + 0, -table["Resid. Dev"].diff()
    if not others:
        gain = gain.clip(lower=0)
    table.insert(2 if others else 0, "Df", df)
    table.insert(3 if others else 1, "Deviance", gain)

    largest = min(fits, key=lambda each: each.df_residual)
    estimated = largest.family.estimates_dispersion
    test = _checked_test(("F" if estimated else "Chisq") if test is None else test, largest)
    ratio = gain / df.where(df != 0) / largest.dispersion
    ratio = ratio.where(ratio >= 0)
    chi_squared = stats.chi2.sf(ratio * df.abs(), df.abs())
    if test == "F":
        table["F"] = ratio
        table["Pr(>F)"] = (
            stats.f.sf(ratio, df.abs(), largest.df_residual) if estimated else chi_squared
        )
    elif test != "none":
        table["Pr(>Chi)"] = chi_squared
    return table


@np.errstate(all="ignore")
def drop1(fit: GlmFit, scope: str | Sequence[str] | None, test: str, k: float) -> pd.DataFrame:
    _checked_test(test, fit)
    labels, terms = fit.design.terms.labels, [set(term) for term in fit.design.terms.terms]
    if scope is None:
        scope = [
            a for a, term in zip(labels, terms, strict=True) if not any(term < b for b in terms)
        ]
    scope = [
        one_of(term, labels, "scope") for term in ([scope] if isinstance(scope, str) else scope)
    ]
    sizes = [(fit.df_residual, fit.deviance)]
    sizes += [_refit(fit, fit.design.column_terms != labels.index(term) + 1) for term in scope]
    df_residual, deviance = np.array(sizes).T
    df = df_residual - fit.df_residual
    if fit.family.name == "gaussian":
        loss = len(fit.y) * np.log(deviance / fit.deviance)
    else:
        loss = (deviance - fit.deviance) / fit.dispersion
    aic = fit.aic + (k - 2) * fit.rank + np.append(0, loss[1:]) - k * df
    df[0] = loss[0] = np.nan

    table = pd.DataFrame({"Df": df, "Deviance": deviance}, ["<none>", *scope])
    if not np.isnan(aic).all():
        table["AIC"] = aic
    if test == "F":
        gain = (deviance - fit.deviance).clip(0) / np.where(df > 0, df, np.nan)
        table["F value"] = gain * fit.df_residual / fit.deviance
        table["Pr(>F)"] = stats.f.sf(table["F value"], df, fit.df_residual)
    elif test != "none":
        table["scaled dev." if fit.family.estimates_dispersion else "LRT"] = loss.clip(0)
        table["Pr(>Chi)"] = stats.chi2.sf(loss.clip(0), df)
    return table


def _refit(fit: GlmFit, columns: np.ndarray) -> tuple[int, float]:
    """The residual degrees of freedom and deviance with only these columns."""
    smaller = fit._solution if columns.all() else fit._problem.solve(fit.model_matrix.T[columns].T)
    return fit.nobs - rank_of(smaller), float(smaller.deviance)


def _checked_test(test: str, fit: GlmFit) -> str:
    if one_of(test, _TESTS, "test") == "F" and not fit.family.estimates_dispersion:
        warn(f"using the F test with a {fit.family.name} family is inappropriate")
    return test


def _require_comparable(fits: list[GlmFit]) -> None:
    from wvstats.models.fit import GlmFit

    first = fits[0]
    for fit in fits:
        if not isinstance(fit, GlmFit):
            raise TypeError(f"anova takes fits from glm; got {type(fit).__name__}")
        if len(fit.y) != len(first.y):
            raise ValueError(
                f"models were not all fitted to the same size of dataset: {len(first.y)} and "
                f"{len(fit.y)} rows. Drop the rows with missing values before fitting."
            )
        if fit.family.name != first.family.name:
            raise ValueError(f"the families differ: {first.family.name} and {fit.family.name}")
        ours, theirs = (np.sort([each.y, each.prior_weights]) for each in (fit, first))
        if not np.allclose(ours, theirs, atol=0):
            raise ValueError("models were not all fitted to the same response and weights")
