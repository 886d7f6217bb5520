"""A fit as text, character for character as R prints it, and as HTML."""

from __future__ import annotations

import math
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from wvstats.models.numerals import (
    LINE_WIDTH,
    format_one,
    format_p_values,
    format_together,
    matrix_lines,
)

if TYPE_CHECKING:
    from wvstats.models.fit import GlmFit

_DIGITS = 4
_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: ".", 1: " "}
_LEGEND = "Signif. codes:  0" + "".join(f" \u2018{s}\u2019 {p}" for p, s in _STARS.items())


class Printout(str):
    """Text that shows without quotes and escapes at a prompt or in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def summary(fit: GlmFit) -> Printout:
    dispersion = format_one(fit.dispersion)
    null, residual = format_together([fit.null_deviance, fit.deviance], _DIGITS + 1)
    width = len(str(max(fit.df_null, fit.df_residual)))
    lines = [
        f"\nCall:\n{fit.call}\n",
        *_coefficient_table(fit),
        f"\n(Dispersion parameter for {fit.family.name} family taken to be {dispersion})\n",
        f"    Null deviance: {null}  on {fit.df_null:{width}}  degrees of freedom",
        f"Residual deviance: {residual}  on {fit.df_residual:{width}}  degrees of freedom",
        *_missingness(fit),
        f"AIC: {_aic(fit, _DIGITS + 1)}",
        f"\nNumber of Fisher Scoring iterations: {fit.iterations}\n\n",
    ]
    return Printout("\n".join(lines))


def brief(fit: GlmFit) -> str:
    """As R's ``print``."""
    names = fit.design.column_names
    values = [text.replace("NaN", "NA") for text in format_together(fit.coefficients, _DIGITS)]
    lines = [f"\nCall:  {fit.call}\n", "Coefficients:" if names else "No coefficients\n"]
    width = max(map(len, [*names, *values, ""]))
    per_line = max(LINE_WIDTH // (width + 2), 1)
    for first in range(0, len(names), per_line):
        for cells in (names, values):
            lines.append("".join(f"{cell:>{width}}  " for cell in cells[first : first + per_line]))
    lines += [
        f"\nDegrees of Freedom: {fit.df_null} Total (i.e. Null);  {fit.df_residual} Residual",
        *_missingness(fit),
        f"Null Deviance:\t    {_signif(fit.null_deviance)} ",
        f"Residual Deviance: {_signif(fit.deviance)} \tAIC: "
        f"{'NA' if fit.family.is_quasi else _signif(fit.aic)}\n",
    ]
    return "\n".join(lines)


def html(fit: GlmFit) -> str:
    facts = [
        f"{fit.family.name} family, {fit.family.link_name} link",
        f"deviance {fit.deviance:.5g} on {fit.df_residual:,} degrees of freedom",
        f"null deviance {fit.null_deviance:.5g} on {fit.df_null:,}",
        f"AIC {_aic(fit, _DIGITS + 1)}",
        *(line.strip(" ()") for line in _missingness(fit)),
        *([] if fit.converged else ["did not converge"]),
    ]
    table = fit.tidy().to_html(index=False, float_format="{:.4g}".format, na_rep="NA", border=0)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><code>{escape(fit.formula)}</code></p>'
        f"{table}<p>{escape('; '.join(facts))}</p></div>"
    )


def _coefficient_table(fit: GlmFit) -> list[str]:
    tidy = fit.tidy()
    if tidy.empty:
        return ["No Coefficients"]
    sizes = np.concatenate([tidy["estimate"], tidy["std_error"]])
    smallest = np.abs(sizes[np.isfinite(sizes) & (sizes != 0)]).min(initial=np.inf)
    decimals = max(1, _DIGITS - 1 - math.floor(math.log10(min(smallest, 1e3))))
    texts = format_together([round(size, decimals) for size in sizes.tolist()], _DIGITS)
    statistics = format_together([round(z, 3) for z in tidy["statistic"].tolist()], _DIGITS)
    p_values, letter = tidy["p_value"].tolist(), "t" if fit.family.estimates_dispersion else "z"
    aliased = tidy["estimate"].isna().tolist()
    cells = {
        "Estimate": texts[: len(tidy)],
        "Std. Error": texts[len(tidy) :],
        f"{letter} value": statistics,
        f"Pr(>|{letter}|)": format_p_values(p_values),
    }
    columns = [
        [heading, *("NA" if gone else text for gone, text in zip(aliased, column, strict=True))]
        for heading, column in cells.items()
    ]
    legend = []
    if any(p < 0.1 for p in p_values):
        stars = [next((s for limit, s in _STARS.items() if p <= limit), "") for p in p_values]
        columns.append(["", *(star.ljust(max(map(len, stars))) for star in stars)])
        legend = ["---", _LEGEND]
    note = f" ({sum(aliased)} not defined because of singularities)" if any(aliased) else ""
    return [f"Coefficients:{note}", *matrix_lines(fit.design.column_names, columns), *legend]


def _missingness(fit: GlmFit) -> list[str]:
    count = fit.dropped_rows
    return [f"  ({count} observation{'s' * (count > 1)} deleted due to missingness)"] * (count > 0)


def _aic(fit: GlmFit, digits: int) -> str:
    return "NA" if fit.family.is_quasi else format_one(fit.aic, digits)


def _signif(value: float) -> str:
    return format_one(float(f"{value:.{_DIGITS}g}"))
