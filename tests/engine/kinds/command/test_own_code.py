"""Programs that know nothing of prereg: their environment, their output and their artifacts."""

import hashlib
import json
import sysconfig
import venv

import pytest
from failing import cell_fails
from prereg.engine.execution.work import CellFailed
from prereg.engine.kinds.command.own_output import read_own_output
from prereg.spec.kinds.command import CommandExperiment
from prereg.spec.plan.dialect import Dialect
from support import Repo
from workers_support import events, plan

# The package is upgraded while the first cell runs.
PROGRAM = """\
import glob, importlib.util, json, os, sys
assert not importlib.util.find_spec("numpy")
json.dump({"eval": {"y": int(os.environ["SEED"])}, "note": "ignored"}, open("out/y.json", "w"))
if os.environ["SEED"] == "1":
    [file] = glob.glob(sys.prefix + "/lib/**/METADATA", recursive=True)
    open(file, "w").write("Name: Lab_Net\\nVersion: 2.0\\n")
    os.rename(os.path.dirname(file), os.path.dirname(file).replace("1.0.dist", "2.0.dist"))
"""


def test_the_versions_on_record_are_the_environments(tmp_path, monkeypatch):
    venv.create(home := tmp_path / "env", symlinks=True)
    site = sysconfig.get_path("purelib", "venv", {"base": home})
    Repo(site).write("lab_net-1.0.dist-info/METADATA", "Name: Lab_Net\nVersion: 1.0\n")
    monkeypatch.setenv("LAB", str(home))
    keys = (
        "command: [python, a.py], code: [a.py], environment: $LAB, packages: [lab_net], "
        "variables: {SEED: '{i}'}, output: out/y.json, measures: [eval.y], cells: [{i: [1, 2]}]"
    )
    text = plan(keys).replace("mean(y)", "mean(eval.y)")
    repo = Repo.create(tmp_path / "study", {"prereg/v1.yaml": text, "a.py": PROGRAM})
    repo.prereg("lock", "--yes")
    at_lock = json.loads(repo.read("prereg/v1.lock"))["environments"]["sweep"]
    assert at_lock.keys() == {"lab-net", "python"} and at_lock["lab-net"] == "1.0"
    result = repo.prereg("run", "RQ1", "--json", "--workers", 1).json
    assert result["strata"][0]["estimates"]["m"]["value"] == 1.5
    assert result["because"] == ["sweep ran on lab-net 1.0 and 2.0."]
    assert events(repo, "complete")[1]["libraries"] == at_lock | {"lab-net": "2.0"}
    repo.commit()
    assert str(tmp_path) not in repo.git("log", "-p")


def test_cells_keep_their_artifacts_and_share_no_folder(tmp_path):
    script = """\
    [ $1 = silent ] || echo "{\\"y\\": $(ls data | wc -l)}" > y.json
    [ $1 = litter ] && touch data/cache
    [ $1 = bare ] || { echo weights > last.pt; mkdir run; ln -s ../last.pt run/best.pt; }
    """
    keys = (
        "command: [sh, a.sh, '{case}'], code: [a.sh, y.json], data: d, output: y.json, "
        "artifacts: [last.pt, run], measures: [y], cells: [{case: [a, litter, b, silent, bare]}]"
    )
    files = {"prereg/v1.yaml": plan(keys, "data: {d: {path: data}}"), "a.sh": script}
    files |= {"y.json": '{"y": 0}'} | {f"data/{n}": str(n) for n in range(120)}
    repo = Repo.create(tmp_path, files)
    repo.prereg("lock", "--yes")
    result = repo.prereg("run", "RQ1", "--json", "--workers", 1, expect=4).json
    reasons = [note["reason"].split(" in ")[0] for note in result["missing"]]
    assert reasons == ["the program wrote no y.json", "the program wrote no last.pt"]
    for event in events(repo, "complete"):
        assert "[[120]]" in repo.read(event["measurement"])
        assert event["artifacts"]["last.pt"] == hashlib.sha256(b"weights\n").hexdigest()
    kept = [path.read_text() for path in tmp_path.glob("results/**/*.pt")]
    assert kept == ["weights\n"] * 6


def rows(folder, name, text, measures, labels=(), **more):
    (folder / name).write_text(text)
    keys = {"command": ["x"], "output": name, "measures": measures, "labels": list(labels)}
    found = read_own_output(folder, name, CommandExperiment(kind="command", **keys, **more))
    return [list(row.values()) for row in found]


@pytest.mark.parametrize(
    ("name", "text", "measures", "labels", "expected"),
    [
        ("a.json", '{"eval": {"loss": 2}, "x": NaN}', ["eval.loss", "x"], [], [[2, None]]),
        ("a.json", '{"a.b": 1, "log": [{"c": 2}, {"c": 3}]}', ["a.b", "log.-1.c"], [], [[1, 3]]),
        ("a.json", '{"y": [0.5], "other": [1, 2]}', ["y"], [], [[0.5]]),
        ("a.json", '{"r": [{"i": 7, "y": true}]}', ["r.y"], ["r.i"], [["7", True]]),
        ("a.json", '{"y": 1}\n{"y": 2}\n', ["y"], [], [[1], [2]]),
        ("a.csv", "id,OK,x\n007,TRUE,u\n8,NA,v\n", ["ok"], ["id"], [["007", True], ["8", None]]),
        ("a.csv", '"";"y"\n"1";0,25\n', ["y"], [], [[0.25]]),
        ("a.csv", "y\n1.234\n250\n300\n", ["y"], [], [[1.234], [250], [300]]),
    ],
)
def test_an_output_is_read_as_it_is(tmp_path, name, text, measures, labels, expected):
    assert rows(tmp_path, name, text, measures, labels) == expected


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.json", '{"yy": 1}', "it lacks 'y'"),
        ("a.json", '{"y": "high"}', "must be a number"),
        ("a.json", '{"y": 1', "not valid JSON"),
        ("a.json", "[]", "has no rows"),
        ("a.csv", "x,z\n1,2\n", "it lacks 'y'. It has 'x', 'z'"),
        ("a.csv", "y\n1\nhigh\n", "'high'"),
        ("a.csv", "y\n", "has no rows"),
        ("a.csv", "", "left a.csv empty"),
    ],
)
def test_a_faulty_output_fails_its_cell(tmp_path, name, text, reason):
    with pytest.raises(CellFailed) as failed:
        rows(tmp_path, name, text, ["y"])
    assert reason in failed.value.reason.in_full()


def test_a_dialect_says_what_a_last_row_is(tmp_path):
    given = tmp_path, "a.csv", "m,y\na,1\nb,3\nmean,2\n", ["y"]
    with cell_fails("footer"):
        rows(*given)
    assert rows(*given, dialect=Dialect(footer=1)) == [[1], [3]]
