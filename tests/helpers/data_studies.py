"""Small studies for the reader's tests, set up below the command line."""

import hashlib
import json
import re
import tempfile
from pathlib import Path

from prereg.engine.analysis.answer import StudyAnalysis
from prereg.engine.analysis.own_statistics import OwnCode
from prereg.engine.data.streams import open_stream
from prereg.engine.execution.work import Setup
from prereg.engine.kinds import table
from prereg.spec.compiled.names import context_of
from prereg.spec.compiled.uses import uses_of
from prereg.spec.kinds import KINDS
from prereg.spec.loading.document import read_document
from prereg.spec.plan.plan import Plan


def setup_of(root, data, dialects=None, **plan):
    """`data` maps names to entries of the registration."""
    about = {"version": 1, "title": "A test", "known_at_lock": "Nothing."}
    experiments = {n: KINDS[e["kind"]](**e) for n, e in plan.pop("experiments", {}).items()}
    plan = Plan.model_validate_json(json.dumps({"versions": [about], "data": data, **plan}))
    plan = plan.model_copy(update={"experiments": experiments})
    paths = {path for entry in plan.data.values() for path in entry.paths()}
    pins = {path: pinned(root, path) for path in paths}
    return Setup(root, plan, pins, dialects or {}, Path(tempfile.mkdtemp(dir=root)))


def pinned(root, path):
    return {
        file.relative_to(root).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in sorted(root.glob(path))
    }


def saved(root, name, content):
    if content is not None:
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read_table(root, content, question, *, name="t.csv", dialects=None, **data):
    """The columns that a question gets, as lists."""
    setup = setup_of(
        root,
        {"d": {"path": saved(root, name, content), **data}},
        dialects,
        experiments={"E": {"kind": "table", "data": "d"}},
        questions={"Q": {"experiment": "E", **question}},
    )
    reader = table.Reader(setup, "E")
    context = context_of(setup.plan, "Q")
    study = StudyAnalysis(setup.plan, lambda *given: reader.read(given[-1]), OwnCode(None))
    rows = study.table(context)
    return {
        name: rows.series(name, need_of(context, name)).to_list() for name in rows.frame.columns
    }


def need_of(context, name):
    """The form in which these small questions take a column: each uses it in one way."""
    question, texts = context.question, " ".join(use.text for use in uses_of(context))
    wanted = [arm[name] for arm in question.arms.values() if name in arm]
    words = [word for word in wanted if isinstance(word, str)]
    words += re.findall(rf"\b{name} [!=<>]=? '([^']*)'", texts)
    if words:
        return frozenset(words)
    if name in question.by or name in question.units:
        return "group"
    if re.search(rf"^{name}$|\b{name} (and|== true)", texts):
        return "truth"
    is_computed = re.search(rf"\((\w\.)?{name}[,)]|\b{name} [<>] ", texts)
    return "number" if is_computed else None


def read_stream(root, content, *, name="t.csv", **data):
    usual = {"time": "when", "label": {"column": "y", "positive": 1}, "features": ["x"]}
    entry = {"path": saved(root, name, content), **usual, **data}
    return open_stream(setup_of(root, {"d": entry}), "d")


def documented_entries():
    """LAMDA and BODMAS, as the manual registers them."""
    page = (Path(__file__).parents[2] / "docs/data.md").read_text(encoding="utf-8")
    block = page.rpartition("```yaml")[2].partition("```")[0]
    return read_document("data.md", block.encode()).value["data"]
