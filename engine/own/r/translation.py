"""Answer a request of `protocol.py` with a function in R."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ..confinement import OwnFile
from ..protocol import TEXT, Message, failure_of
from .rscript import Rscript, RscriptEnded
from .wire import DATE, DOUBLE, INTEGER, LOGICAL, STRINGS, TIME, RVector, vector_of

TICKS = {DATE: ("<M8[D]", 1), TIME: ("<M8[us]", 1_000_000)}  # a type, and its ticks in R's unit
NOT_A_TIME = np.iinfo(np.int64).min


class RFunctions:
    """Starts R at the first request, and again after it has ended."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.rscript: Rscript | None = None

    def answer(self, request: Message) -> Message:
        try:
            self.rscript = self.rscript or Rscript(self.scratch)
            reply = self.rscript.ask(_for_r(request))
        except RscriptEnded as ended:
            self.rscript = None
            return {"ended": ended.args[0]}
        except (OSError, ValueError) as error:
            return failure_of(error)
        if "error" in reply:
            return _failure(reply, request["place"])
        if request["do"] == "outline":
            return {key: words.values for key, words in reply.items()}
        return _returned(reply) | {"libraries": _single(reply["libraries"])}


def _for_r(request: Message) -> dict[str, Any]:
    place, arrays = request["place"], request["arrays"]
    vectors = [vector_of(array) for array in arrays]
    for at in request.get("logical", []):
        # A permutation may have shifted them, and a bootstrap renamed them.
        if arrays[at].dtype.kind == "f" and np.isin(np.nan_to_num(arrays[at]), (0, 1)).all():
            vectors[at] = vectors[at]._replace(kind=LOGICAL)
    return {
        "do": request["do"],
        "folder": place["folder"],
        "file": place["file"],
        "name": request["function"],
        "arrays": vectors,
        "widths": [array.shape[1] if array.ndim == 2 else None for array in arrays],
        "columns": RVector(STRINGS, request.get("columns", [])),
        "figures": RVector(STRINGS, request.get("figures", [])),
        "wanted": RVector(DOUBLE, request.get("wanted", [])),
        "frame": request.get("frame"),
        "options": request.get("options"),
    }


def _single(vectors: dict[str, RVector]) -> dict[str, Any]:
    return {name: vector.values[0] for name, vector in vectors.items()}


def _failure(reply: dict[str, Any], place: Message) -> Message:
    # R names a file that it cannot open in a warning, and not in the error that follows.
    file = OwnFile(Path(place["root"]), Path(place["folder"]), place["file"])
    (kind,), (message,) = reply["error"].values, reply["message"].values
    unpinned = file.left_behind_in(" ".join([message, *reply["warning"].values]).replace(":", " "))
    if unpinned:
        return {"unpinned": Path(unpinned).as_posix()}
    line = int(reply["line"].values[0]) if reply["line"] else None
    return {"error": "Error" if kind == "simpleError" else kind, "message": message, "line": line}


def _returned(reply: dict[str, Any]) -> Message:
    if "figures" in reply:
        return {"figures": _single(reply["figures"])}
    if "values" in reply:
        return {"values": reply["values"].values}
    pairs = zip(reply["names"].values, reply["columns"], strict=True)
    columns = [{"name": str(name)} | _column(vector) for name, vector in pairs]
    index = list(map(int, reply["index"].values)) if reply["index"] else None
    return {"columns": columns, "index": index}


def _column(vector: RVector) -> Message:
    kind, values = vector
    if kind == STRINGS:
        return {"type": TEXT, "values": values}
    if kind in TICKS:
        name, ticks = TICKS[kind]
        whole = math.floor if kind == DATE else round
        counts = [whole(x * ticks) if math.isfinite(x) else NOT_A_TIME for x in values]
        return {"type": name, "values": counts}
    has_blank = any(map(math.isnan, values))
    if kind == LOGICAL:
        truths = [None if math.isnan(x) else bool(x) for x in values]
        return {"type": TEXT if has_blank else "|b1", "values": truths}
    if kind == INTEGER and not has_blank:
        return {"type": "<i8", "values": list(map(int, values))}
    return {"type": "<f8", "values": values}
