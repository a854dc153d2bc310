"""The statistics that an expression can call."""

from typing import NamedTuple


class Statistic(NamedTuple):
    function: str  # `module.name` under engine/methods; it reduces the last axis to length one
    words: str
    ways: tuple[str, ...] = ("x",)  # to call it: `x` is a column, and `k` a single number
    per: bool = False  # it takes `per=`
    paired: bool = False  # its columns are matched unit by unit
    numeric: bool = True  # False: it takes text too
    ties: bool = False  # its function's last argument is the order that breaks ties
    by_unit: bool = False  # it gives one value for each unit
    monotone: bool = False  # it never falls when a value rises, so near ties cannot mislead it
    extreme: bool = False  # over groups it is about those very groups, not a sample of them


STATISTICS = {
    "mean": Statistic("summaries.mean", "The mean", per=True, monotone=True),
    "median": Statistic("summaries.median", "The median", per=True, monotone=True),
    "sd": Statistic("summaries.sd", "The standard deviation, with n - 1", per=True),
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
    "pearson": Statistic("correlations.pearson", "Linear correlation", ("xx",), paired=True),
    "spearman": Statistic("correlations.spearman", "Rank correlation", ("xx",), paired=True),
    "top_overlap": Statistic(
        "ranks.top_overlap", "Units among the k highest of both", ("xxk",), paired=True, ties=True
    ),
    "rank": Statistic("ranks.rank", "Each unit's rank, highest first", ties=True, by_unit=True),
    "cohen_d": Statistic("effect_sizes.cohen_d", "The standardised mean difference", ("x", "xx")),
    "hedges_g": Statistic("effect_sizes.hedges_g", "Cohen's d without its bias", ("x", "xx")),
}
