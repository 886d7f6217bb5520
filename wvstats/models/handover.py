"""A fit as statsmodels' own results, at R's estimates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from wvstats.models.fit import GlmFit


def as_statsmodels(fit: GlmFit, cov_type: str, cov_kwds: dict[str, Any]) -> Any:
    from statsmodels.genmod.generalized_linear_model import GLM, GLMResults

    rows, columns = fit.prior_weights > 0, ~np.isnan(fit._solution.coefficients)
    names, index = pd.Index(fit.design.column_names)[columns], fit.index[rows]
    offset = fit._problem.offset
    model = GLM(
        pd.Series(fit.y[rows], index, name=fit.design.terms.response),
        pd.DataFrame(fit.model_matrix[np.ix_(rows, columns)], index, names),
        family=fit.family.to_statsmodels(),
        offset=None if offset is None else offset[rows],
        var_weights=fit.prior_weights[rows],
    )
    # What GLM.fit would have left on the model and the results.
    model.df_model, model.df_resid = fit.rank - 1, fit.df_residual
    model.mu, model.scale, model.scaletype = fit._solution.fitted[rows], fit.dispersion, None
    root = fit.covariance_root[columns]
    results = GLMResults(
        model,
        fit._solution.coefficients[columns],
        root @ root.T,
        fit.dispersion,
        cov_type=cov_type,
        cov_kwds=cov_kwds,
        use_t=fit.family.estimates_dispersion,
    )
    results.method, results.converged = "IRLS", fit.converged
    results.fit_history = {"iteration": fit.iterations}
    return results
