"""`rename`: from the file's spelling to the plan's. It can neither swap nor merge."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from ....spec.errors import BadInput
from ....spec.plan.data import Data
from ....spec.spelling import name_key, nearest
from .column import Column, respelled
from .headers import Headers, listed


def with_new_names(files: Sequence[Headers], data: Data) -> list[Headers]:
    """The joined file comes last. All is judged by the names as the files spell them."""
    names = [list(headers.table.names) for headers in files]
    for old, new in data.renamed_columns().items():
        require_column(files, old, new)
        refuse_rival(files, old, new, data)
        for headers, spelled in zip(files, names, strict=True):
            if old in headers:
                spelled[headers.position(old)] = new
    return [
        headers
        if spelled == headers.table.names
        else Headers(replace(headers.table, names=spelled))
        for headers, spelled in zip(files, names, strict=True)
    ]


def require_column(files: Sequence[Headers], old: str, new: str) -> None:
    if not any(old in headers for headers in files):
        table, turned = files[0].table, any(new in headers for headers in files)
        raise lacking(f"{table.file.name} has no column", old, new, turned, table.names)


def refuse_rival(files: Sequence[Headers], old: str, new: str, data: Data) -> None:
    """The files of a pattern may each have one spelling, and so may the two keys of a join."""
    across = data.join and name_key(new) != name_key(data.join.key or "")
    sides = {headers.table.file.key for headers in files if old in headers}
    for headers in files:
        found = headers.positions(new)
        beside = old in headers or (across and sides != {headers.table.file.key})
        if beside and len(found) == 1 and found != headers.positions(old):
            raise BadInput(
                f"{headers.table.file.name} already has a column {new!r}, so `rename` cannot give "
                f"that name to {old!r}. Take it out of `rename`."
            )


def lacking(where: str, old: str, new: str, turned: bool, seen: Sequence[str]) -> BadInput:
    if turned:
        return BadInput(
            f"{where} {old!r}, but has {new!r}. Is `rename` written the wrong way round? It goes "
            f"from the file's spelling to the plan's: `{{{new!r}: {old!r}}}`."
        )
    return BadInput(f"{where} {old!r} to `rename`.{nearest(old, seen)} It has {listed(seen)}.")


def check_labels(column: Column, labels: Mapping[str, str]) -> None:
    column = column.worded() if names_labels(column, labels) else column
    seen = respelled(column.text).drop_nulls().unique(maintain_order=True)
    known = {label: plain(label) for label in [*labels, *labels.values()]}
    for old, new in labels.items():
        where = f"{column.file.name}: column {column.name!r}"
        taken = (seen.filter(seen != known[old]).str.to_lowercase() == known[new].lower()).any()
        if known[old] not in seen:
            raise lacking(f"{where} has no label", old, new, taken, sorted(seen))
        if taken:
            raise BadInput(
                f"{where} already has the label {new!r}, so `rename` cannot give it to {old!r} "
                "too. Take it out of `rename`."
            )
    refuse_recoding(column, labels, seen.filter(~seen.is_in([known[old] for old in labels])))


def refuse_recoding(column: Column, labels: Mapping[str, str], others: pl.Series) -> None:
    """To replace one measured value, or to blank it, is no matter of spelling."""
    among_numbers = others.cast(pl.Float64, strict=False).count()
    for old, new in labels.items():
        value = replace(column, values=pl.Series([new]), labels=None)
        is_number = value.text.cast(pl.Float64, strict=False).count()
        if value.text.has_nulls() or (among_numbers and (is_number or value.present.has_nulls())):
            raise BadInput(
                f"{column.file.name}: in column {column.name!r}, {old!r} to {new!r} changes a "
                "value, and `rename` only respells labels. List a code for no value under "
                f"`{column.file.key}.missing`."
            )


def with_new_labels(column: Column, labels: Mapping[str, str]) -> Column:
    if names_labels(column, labels):
        return replace(column, labels=with_new_labels(column.worded(), labels).values)
    new = {plain(old): label for old, label in labels.items()}
    renamed = respelled(column.text).replace_strict(new, default=None, return_dtype=pl.String)
    return replace(column, values=renamed.fill_null(column.text), labels=None)


def names_labels(column: Column, labels: Mapping[str, str]) -> bool:
    """And not the codes, in a column that has both."""
    return column.labels is not None and not all(old.lstrip("-").isdigit() for old in labels)


def plain(label: str) -> str:
    return respelled(pl.Series([label.strip()]))[0]
