"""Seeded problems over formula, family, link, weights, missing cells and collinearity."""

import numpy as np
import pandas as pd

from parity.case import Case
from wvstats import RRandom

LINKS = {
    "gaussian": ["identity", "identity", "log", "inverse"],
    "binomial": ["logit", "logit", "probit", "cauchit", "cloglog", "log"],
    "poisson": ["log", "log", "identity", "sqrt"],
    "Gamma": ["inverse", "identity", "log"],
    "inverse.gaussian": ["1/mu^2", "inverse", "identity", "log"],
    "quasibinomial": ["logit", "probit", "cloglog"],
    "quasipoisson": ["log", "identity", "sqrt"],
}
NUMERIC = [
    "x",
    "z",
    "u",
    "k",
    "lambda",
    "Stem.Len",
    "`day no`",
    "I(x^2)",
    "I(-u^2/3)",
    "I(x*z-1)",
    "log(u)",
    "log2(u+1)",
    "log10(u)",
    "log1p(k)",
    "exp(z/4)",
    "sqrt(u)",
    "abs(z)",
    "round(x,1)",
    "pmin(x,0.5)",
    "pmax(x,z,-1)",
    "ifelse(z>0,x,0)",
    "scale(x)",
    "scale(u,center=FALSE)",
    "as.numeric(l)",
    "I(k%%2)",
    "log(u,base=3)",
]
BASES = [
    "poly(lambda,2)",
    "poly(lambda,degree=3)",
    "poly(x,2,raw=TRUE)",
    "ns(x,3)",
    "ns(z,knots=c(-.5,.5))",
    "bs(u,df=4)",
    "bs(x,degree=2)",
    "splines::ns(u,df=2)",
    "cbind(x,z)",
]
FACTORS = [
    "a",
    "b",
    "g",
    "o",
    "l",
    "factor(k)",
    "as.factor(b)",
    "relevel(g,ref='lo')",
    "I(x>0&z<1|!l)",
    "I(k%in%c(1,3))",
    "I(a=='Birch')",
    "cut(x,c(-Inf,-.3,.4,Inf))",
    "ifelse(u>1,'big','small')",
    "factor(k>1,levels=c(FALSE,TRUE),labels=c('few','many'))",
    "I(o>='mid')",
    "ordered(k)",
]
SHAPES = [
    "{0}",
    "{0}+{1}",
    "{0}+{1}+{2}",
    "{0}*{1}",
    "{0}+{1}:{2}",
    "{0}/{1}",
    "{0}+{1}%in%{0}",
    "({0}+{1}+{2})^2",
    "{0}*{1}-{0}",
    "{0}+{1}-1",
    "0+{0}+{1}",
    "{0}:{1}+{2}",
    "{0}+{1}+{2}+{3}",
    "{0}*({1}+{2})-{0}:{2}",
]


class Draws(RRandom):
    """R's stream, because NumPy does not promise the same draws in its next version."""

    def pick(self, options):
        return options[self.sample(len(options), 1)[0] - 1]

    def chance(self, probability):
        return self.runif(1)[0] < probability


def predictors(rng, n):
    def level(labels):
        return rng.sample(labels, n, replace=True)

    return pd.DataFrame(
        {
            "x": rng.rnorm(n).round(3),
            "z": rng.runif(n, -2, 2).round(2),
            "u": rng.runif(n, 0.2, 3).round(3),
            "k": level(3),
            "lambda": rng.runif(n, 10, 90).round(1),
            "Stem.Len": rng.rnorm(n, 5000, 300).round(),
            "day no": rng.rnorm(n, 0, 0.01).round(5),
            "a": level(["cedar", "Birch", "apple"]),
            "b": level(["v", "u"]),
            "g": pd.Categorical(level(["lo", "hi", "mid"]), ["mid", "unused", "lo", "hi"]),
            "o": pd.Categorical(level(["lo", "hi", "mid"]), ["lo", "mid", "hi"], ordered=True),
            "l": pd.array(level([True, False]), "boolean"),
            "t": rng.runif(n, 1, 1.3).round(2),
        }
    )


def add_response(rng, data, family):
    """The left side of the formula, and the weights that it needs."""
    n = len(data)
    mean = 1 / (1 + np.exp(0.5 - 0.4 * data["x"] + 0.2 * data["z"] - 0.3 * (data["b"] == "v")))

    def successes(trials):
        return sum((rng.runif(n) < mean) & (trial < trials) for trial in range(np.max(trials)))

    if family.endswith("poisson"):
        data["y"] = successes(12)
    elif not family.endswith("binomial"):
        data["y"] = ((1 + 3 * mean) * np.exp(rng.rnorm(n, sd=0.25))).round(3)
        return rng.pick(["y", "y", "sqrt(y)", "y + t"]), None
    elif (form := rng.pick(["0/1", "boolean", "factor", "counts", "share"])) in ("counts", "share"):
        data["n"] = rng.sample(9, n, replace=True) - (form == "counts")
        data["y"] = successes(data["n"])
        return ("cbind(y, n - y)", None) if form == "counts" else ("y/n", "n")
    else:
        y = successes(1)
        as_factor = pd.Categorical.from_codes(y, ["well", "ill"])
        data["y"] = {"0/1": y, "boolean": y > 0, "factor": as_factor}[form]
    return "y", None


def random_case(seed):
    rng = Draws(seed)
    n, family = rng.pick([25, 40, 60, 90, 150]), rng.pick(list(LINKS))
    data, newdata = predictors(rng, n), predictors(rng, 4)
    left, weights = add_response(rng, data, family)
    variables = [rng.pick(rng.pick([NUMERIC, NUMERIC, FACTORS, FACTORS, BASES])) for _ in range(4)]
    right = rng.pick(SHAPES).format(*variables)
    if rng.chance(0.2):
        right += "+" + rng.pick(["x+z+I(x-2*z)+u", "I(3*u)+u", "I(0*x)", "b+I(b=='u')", "I(t/t)"])
    if rng.chance(0.15):
        right += "+offset(log(t))"
    offset = "log(t)/2" if rng.chance(0.08) else None
    if weights is None and rng.chance(0.4):
        weights = "w"
        choices = rng.pick([[1, 2, 3], [0, 1, 1, 2, 4], [0.25, 1, 1.7]])
        data["w"] = rng.sample(choices, n, replace=True).astype(float)
    smaller = f"{left} ~ 1"
    if rng.chance(0.3):
        for name in rng.sample([name for name in data if name not in ("lambda", "y")], 6):
            data[name] = data[name].mask(rng.runif(n) < 0.06)
        newdata.loc[1, "z"] = np.nan
    link = rng.pick(LINKS[family])
    return Case(f"{left} ~ {right}", data, family, link, weights, offset, None, newdata, smaller)


def random_terms(seed):
    """A tangle of every formula operator, for the model matrix alone."""
    rng = Draws(seed)

    def tangle(depth):
        if depth == 0 or rng.chance(0.2):
            return rng.pick(["x", "z", "a", "b", "o", "l", "poly(u,2)"])
        first, second = tangle(depth - 1), tangle(depth - 1)
        if rng.chance(0.1):
            return f"({first}+{second})^{rng.pick([2, 3])}"
        joined = first + rng.pick(["+", "+", "+", ":", ":", "*", "/", " %in% ", "-"]) + second
        return f"({joined})" if rng.chance(0.5) else joined

    ending = rng.pick(["", "", "-1", "+0", "-1+1", "-0", "-(x-1)"])
    return f"t ~ {tangle(3)}{ending}", predictors(rng, 12)
