"""The mistakes in a `command` experiment that its types alone cannot catch."""

import re
from collections.abc import Iterator, Mapping

from ...base import Problem
from ...plan.data import Data, is_range
from ...plan.experiment import Factors
from ...spelling import name_key, nearest
from .keys import CommandKeys
from .placeholders import FORMATTED, NAME, as_argument, fields_in


def problems_of(
    spec: CommandKeys, data: Mapping[str, Data], constants: Factors
) -> Iterator[Problem]:
    yield from data_problems(spec, data)
    if spec.rows is not None and not is_range(spec.sizes()):
        yield Problem(("rows",), "Give a number of rows, or `[lowest, highest]`, from 1 up.")
    yield from (Problem(("dialect", *at), message) for at, message in spec.dialect.problems())
    yield from cell_problems(spec, constants)
    yield from column_problems(spec)
    yield from name_problems(spec, constants)
    for where, text in spec.templates():
        for message in field_problems(spec, constants, as_argument(text)):
            yield Problem(where, message)


def data_problems(spec: CommandKeys, data: Mapping[str, Data]) -> Iterator[Problem]:
    for index, text in enumerate(spec.listed_data()):
        where = ("data",) if isinstance(spec.data, str) else ("data", index)
        alone = type(spec).model_construct(data=text, cells=spec.cells)
        for name in [name for name in alone.data_names() if name not in data][:1]:
            hint = " Only a factor that every cell has can stand in braces here." * ("{" in name)
            yield Problem(where, f"There is no data entry '{name}'.{hint or nearest(name, data)}")


def cell_problems(spec: CommandKeys, constants: Factors) -> Iterator[Problem]:
    for index, entry in enumerate(spec.cells):
        for name, values in entry.items():
            where = ("cells", index, name)
            if values == []:
                yield Problem(where, f"'{name}' has no values, so this entry has no cells.")
            if name in constants:
                yield Problem(where, f"'{name}' is a constant too. Rename one of them.")


def column_problems(spec: CommandKeys) -> Iterator[Problem]:
    key_of = name_key if spec.output else str
    taken = set(map(key_of, spec.factors()))
    for key, names in (("measures", spec.measures), ("labels", spec.labels)):
        for index, name in enumerate(names):
            if key_of(name) in taken:
                yield Problem((key, index), f"'{name}' is already a factor, measure or label.")
            taken.add(key_of(name))
    for name in spec.tolerance if isinstance(spec.tolerance, dict) else ():
        if name not in spec.measures:
            message = f"'{name}' is not a measure.{nearest(name, spec.measures)}"
            yield Problem(("tolerance", name), message)


def name_problems(spec: CommandKeys, constants: Factors) -> Iterator[Problem]:
    for name in spec.needs:
        if not re.fullmatch(NAME, name):
            yield Problem(("needs", name), "Use letters, digits, `_` and `-` in its name.")
        elif name in constants or name in spec.factors():
            yield Problem(("needs", name), f"'{name}' is a factor or constant too. Rename one.")
    for name in spec.variables:
        if not re.fullmatch(r"[^=\0]+", name):
            yield Problem(("variables", name), "This cannot be the name of a variable.")
        elif name.upper() == "PATH" or name.upper().startswith("PREREG_"):
            message = f"prereg sets {name}. To choose the programs, use `environment`."
            yield Problem(("variables", name), message)


def field_problems(spec: CommandKeys, constants: Factors, text: str) -> Iterator[str]:
    known = sorted({*spec.factors(), *constants, *spec.needs})
    if "\0" in text:
        yield "An argument cannot hold a NUL character."
    for match in FORMATTED.finditer(text):
        if match[1] in known or match[1].partition(".")[0] in spec.needs:
            yield f"{match[0]}: a placeholder takes no format. Write {{{match[1]}}}."
    for name in fields_in(text, spec.needs):
        if (head := name.partition(".")[0]) in spec.needs:
            continue
        if name not in known:
            advice = nearest(head, known) or f" For the text itself, write {{{{{name}}}}}."
            kinds = "factor, constant or need" if spec.needs else "factor or constant"
            yield f"{{{name}}} names no {kinds}.{advice}"
        elif name not in constants and any(name not in entry for entry in spec.cells):
            yield f"{{{name}}} has no value in some cells. Give it one in every entry of cells."
