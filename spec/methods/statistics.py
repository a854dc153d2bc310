"""The statistics that an expression can call."""

from typing import Any, NamedTuple

# The letters of a way to call one. A `+` after the last means that more of it may follow.
ARGUMENTS = {
    "x": "column",
    "k": "number",
    "g": "labels",  # a column of numbers or of text
    "b": "0 or 1",
    "s": "arm.column",  # of independent arms; the function gets them stacked, as `gx`
    "e": "estimate",
    "+": "...",
}


class Statistic(NamedTuple):
    function: str  # `module.name` under engine/methods; it reduces the last axis to length one
    words: str
    ways: tuple[str, ...] = ("x",)  # to call it, in the letters of ARGUMENTS
    per: bool = False  # it takes `per=`
    paired: bool = False  # its columns are matched unit by unit
    numeric: bool = True  # False: it takes text too
    ties: bool = False  # its function's last argument is the order that breaks ties
    by_unit: bool = False  # it gives one value for each unit
    monotone: bool = False  # it never falls when a value rises, so near ties cannot mislead it
    extreme: bool = False  # over groups it is about those very groups, not a sample of them
    across: bool = False  # it compares values of one column with those of another
    leaves_out: bool = False  # it is given an estimate's values without each group in turn
    test: str = ""  # if it is a chi-square with its own p: the function from its columns to its df
    symbol: str | None = None  # what a sentence calls it
    named: str = ""  # the name of its last number, which is optional and must be given by name
    infers: bool = False  # it weighs evidence with no test, and takes samples to be independent


def _matched(function: str, words: str, *ways: str, **others: Any) -> Statistic:
    return Statistic(function, words, ways, paired=True, **others)


def _omnibus(name: str, words: str, *ways: str, **others: Any) -> Statistic:
    usual = {"test": f"omnibus.{name}_df", "symbol": "χ²"}
    return _matched(f"omnibus.{name}", f"{words}, with its p", *ways, **usual | others)


# A study's own function cannot take one of these names. It hides any other statistic.
RESERVED = {
    "mean": Statistic("summaries.mean", "The mean", per=True, monotone=True, symbol="M"),
    "median": Statistic("summaries.median", "The median", per=True, monotone=True, symbol="Mdn"),
    "sd": Statistic("summaries.sd", "The standard deviation, with n - 1", per=True, symbol="SD"),
    "var": Statistic("summaries.var", "The variance, with n - 1", per=True),
    "sum": Statistic("summaries.total", "The sum", per=True, monotone=True),
    "count": Statistic("summaries.count", "The number of values", per=True, numeric=False),
    "min": Statistic("summaries.lowest", "The lowest value", per=True, monotone=True, extreme=True),
    "max": Statistic(
        "summaries.highest", "The highest value", per=True, monotone=True, extreme=True
    ),
    "quantile": Statistic(
        "summaries.quantile", "Interpolated linearly", ("xk",), per=True, monotone=True
    ),
    "pearson": Statistic(
        "correlations.pearson", "Linear correlation", ("xx",), paired=True, symbol="r"
    ),
    "spearman": Statistic(
        "correlations.spearman", "Rank correlation", ("xx",), paired=True, symbol="ρ"
    ),
    "top_overlap": Statistic(
        "ranks.top_overlap", "Units among the k highest of both", ("xxk",), paired=True, ties=True
    ),
    "rank": Statistic("ranks.rank", "Each unit's rank, highest first", ties=True, by_unit=True),
    "cohen_d": Statistic(
        "effect_sizes.cohen_d", "The standardised mean difference", ("x", "xx"), symbol="d"
    ),
    "hedges_g": Statistic(
        "effect_sizes.hedges_g", "Cohen's d without its bias", ("x", "xx"), symbol="g"
    ),
}
STATISTICS = RESERVED | {
    "mode": Statistic(
        "summaries.mode", "The most frequent value; of several, the lowest", per=True
    ),
    "lowest_without": Statistic(
        "summaries.lowest",
        "An estimate's lowest value with one group left out",
        ("eg",),
        leaves_out=True,
    ),
    "highest_without": Statistic(
        "summaries.highest", "Its highest value", ("eg",), leaves_out=True
    ),
    "kendall": _matched("correlations.kendall", "Kendall's tau-b", "xx", symbol="τ"),
    "auc": _matched(
        "scores.prediction.auc", "The area under a score's ROC curve", "xb", symbol="AUC"
    ),
    "concordance": _matched(
        "scores.prediction.concordance",
        "Harrell's C of a risk, a time and an event",
        "xxb",
        symbol="C",
    ),
    "ece": _matched(
        "scores.prediction.ece",
        "Expected calibration error, in k or 10 bins",
        "xb",
        "xbk",
        symbol="ECE",
    ),
    "kappa": _matched(
        "scores.agreement.kappa",
        "Cohen's kappa; k is the weights' power",
        "gg",
        "xxk",
        across=True,
        symbol="κ",
    ),
    "cronbach": _matched(
        "scores.agreement.cronbach", "Cronbach's alpha of items", "xx+", symbol="α"
    ),
    "bayes_factor": Statistic(
        "bayes.t_test",
        "For a difference from zero or between arms, with a Cauchy prior; k is `scale=`",
        ("x", "xk", "xx", "xxk"),
        symbol="BF_10",
        named="scale",
        infers=True,
    ),
    "survival": _matched(
        "survival.survival", "Kaplan and Meier's share without an event at time k", "xbk"
    ),
    "restricted_mean": _matched(
        "survival.restricted_mean", "The mean time without an event, up to time k", "xbk"
    ),
    "survival_median": _matched(
        "survival.median", "The time at which that share falls to a half", "xb", symbol="Mdn"
    ),
    "friedman": _omnibus("friedman", "Friedman's chi-square of paired columns", "xx+", across=True),
    "kruskal": _omnibus("kruskal", "Kruskal and Wallis's H", "gx", "ss+", symbol="H"),
    "chi_square": _omnibus("chi_square", "Pearson's chi-square of independence", "gg"),
    "log_rank": _omnibus(
        "log_rank",
        "The log-rank chi-square of groups, a time and an event",
        "gxb",
        symbol="log-rank χ²",
    ),
}
