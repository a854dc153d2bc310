"""Model parameters that are misspelt, overridden or without effect."""

import inspect
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from .....spec.kinds.temporal.classifier import Classifier
from ....execution.work import Setup
from ..recipe import LIGHTGBM, takes_seed

IDLE = re.compile("no effect|only used|not used|ignore")

# LightGBM's own names for what makes it draw at random, and their neutral values.
SAMPLING = {
    "feature_fraction": 1,
    "feature_fraction_bynode": 1,
    "extra_trees": False,
    "use_quantized_grad": False,
    "data_sample_strategy": "bagging",
    "boosting": "gbdt",
}
BAGGING = ("bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction")


def known_names(class_: Any, model: Classifier) -> list[str] | None:
    """The parameters that the model accepts; None if its constructor takes any name."""
    parameters = inspect.signature(class_).parameters.values()
    names = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
    if model.class_ in LIGHTGBM:  # it would silently ignore a misspelt one
        return [*names, *main_names()]
    return names if len(names) == len(parameters) else None


def main_names() -> dict[str, str]:
    """Every spelling of a LightGBM parameter, with its main name."""
    from lightgbm.basic import _ConfigAliases

    aliases = _ConfigAliases._get_all_param_aliases()
    return {alias: main for main, spellings in aliases.items() for alias in spellings}


def by_main_name(model: Classifier) -> dict[str, Any]:
    names = main_names()
    return {names.get(name, name): value for name, value in model.params.items()}


def ignores_seed(setup: Setup, model: Classifier) -> bool:
    from ..tasks.learners import class_of, is_seeded

    if not takes_seed(model):
        return True
    if model.class_ not in LIGHTGBM:
        with class_of(setup, model.class_) as class_:
            return not is_seeded(class_)
    params = by_main_name(model)
    bags = params.get("bagging_freq") and any(params.get(name, 1) < 1 for name in BAGGING)
    return not bags and all(params.get(name, off) == off for name, off in SAMPLING.items())


def idle_parameters(model: Classifier, warned: Sequence[warnings.WarningMessage]) -> Iterator[str]:
    """`warned` is what the library said in a trial fit."""
    for message in (" ".join(str(each.message).split()) for each in warned):
        if model.params.keys() & set(re.findall(r"\w+", message)) and IDLE.search(message):
            yield message
    if model.params.get("warm_start"):
        yield "`warm_start` has no effect, since every fit starts from scratch."
    if model.class_ in LIGHTGBM:
        yield from idle_in_lightgbm(model)


def idle_in_lightgbm(model: Classifier) -> Iterator[str]:
    names, params = main_names(), by_main_name(model)
    for main in params:
        if len(same := [name for name in model.params if names.get(name, name) == main]) > 1:
            yield f"`{'` and `'.join(same)}` are one parameter, so only one has an effect."
    bags = any(params.get(name, 1) < 1 for name in BAGGING)
    if bags and not params.get("bagging_freq"):
        yield "`subsample` has no effect without `subsample_freq: 1`."
    if params.get("bagging_freq") and not bags:
        yield "`subsample_freq` has no effect unless `subsample` is below 1."
    if not (params.get("force_col_wise") or params.get("force_row_wise")):
        yield (
            "LightGBM picks its histogram method by timing, so a rerun may differ. "
            "Add `force_col_wise: true` and `deterministic: true`."
        )
