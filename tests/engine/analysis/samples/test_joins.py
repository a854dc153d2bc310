"""`join`, `spread` and text from `a if c else b`, through the command line. All synthetic."""

import json

import pytest
from prereg.spec.loading.document import read_document
from support import Repo
from sweep import amend, experiment, locked, result, standing, sweep, sweep_plan, table, value

TRIALS = table(
    [
        (f"p{n}", load, 10 * n + cost)
        for n in range(1, 7)
        for load, cost in (("low", 0), ("high", n))
    ],
    "pid,load,rt",
)
ANSWERED = [("p1", 1, 1), ("p2", 0, 9), ("p2", 1, 2), ("p3", 1, 3), ("p4", 1, 4), ("p5", 1, 5)]
WHOLE = [(f"p{n}", 1, n) for n in range(1, 7)]
FINISHED = [{"keep": "done", "reason": "Did not finish"}, {"keep": "mood < ceiling"}]
JOIN = {"join": "finished", "by": {"pid": "who"}, "unmatched": "drop", "reason": "No answers"}
DIRECT = {"join": "survey", "by": {"pid": "who"}}
SPREAD = {"spread": "rt", "across": "load", "by": ["pid"]}


def answers(rows=ANSWERED, header="who,done,mood"):
    return table(rows, header)


def study(folder, steps=(JOIN,), gain="mean(rt + mood)", *, files=(), asked=(), **changed):
    plan = sweep_plan(
        constants={"least": 5, "ceiling": 100},
        data={
            "t": {"path": "t.csv", "person": "pid"} | changed.get("t", {}),
            "a": {"path": "a.csv", "person": "who"} | changed.get("a", {}),
        },
        experiments={
            "task": {"kind": "table", "data": "t"},
            "survey": {"kind": "table", "data": "a"},
        },
        samples={
            "finished": {"experiment": "survey", "steps": changed.get("finished", FINISHED)},
            "S": {"experiment": "task", "steps": list(steps)},
        }
        | changed.get("samples", {}),
        questions={"Q": {"sample": "S", "estimates": {"gain": gain}, "rule": "gain"} | dict(asked)},
        scenarios=changed.get("scenarios", {}),
    )
    found = {"prereg/v1.yaml": plan, "t.csv": TRIALS, "a.csv": answers()} | dict(files)
    return Repo.create(folder / "study", {name: text for name, text in found.items() if text})


def refusal(repo):
    return " ".join(repo.prereg("lock", "--yes", expect=2).text.split())


def test_a_join_tells_the_exclusions_of_both_sides(tmp_path):
    repo = locked(study(tmp_path))
    found = result(repo)
    assert value(found) == pytest.approx(30 + 1.5 + 3)
    [step] = found["flow"]
    assert (step["excludes"], step["units_before"], step["units"]) == (True, 6, 5)
    assert [(each["sample"], each["rows"]) for each in step["joined"]] == [("finished", 5)] * 2
    assert "| In finished: Keep the rows where done | Did not" in repo.read("results/Q/report.md")
    assert "Did not finish" in repo.read("results/Q/tables/flow.csv")
    assert "mood" in repo.prereg("rows", "Q").out
    repo.prereg("verify")


def test_a_join_that_keeps_all_rows_is_no_exclusion(tmp_path):
    found = result(locked(study(tmp_path, [JOIN | {"unmatched": "keep"}], "sum(undefined(mood))")))
    assert (value(found), found["flow"][0]["excludes"]) == (2, False)


@pytest.mark.parametrize(
    "change",
    [
        {"samples.finished.steps.1.keep": ("mood < ceiling", "mood < 5")},
        {"constants.ceiling": (100, 5)},
        {"data.a.only": (None, {"done": 1})},
    ],
    ids=["step", "constant", "data"],
)
def test_a_change_to_the_joined_side_after_a_look_costs_the_standing(tmp_path, change):
    repo = locked(study(tmp_path))
    assert standing(repo) == "registered"
    assert standing(amend(repo, change)) == "amended_after_results"


def test_the_joined_file_and_function_are_pinned(tmp_path):
    own = {"own.py": "def done(rows):\n    return rows[rows.done == 1]\n"}
    repo = locked(study(tmp_path, files=own, finished=[{"function": "own.py:done"}]))
    assert value(result(repo)) == pytest.approx(34.5)
    for name, old, new in (("a.csv", "p5,1,5", "p5,1,6"), ("own.py", "== 1", "> 0")):
        repo.edit(name, old, new)
        assert name in repo.prereg("check", expect=1).text
        repo.edit(name, new, old)


def test_a_question_on_a_table_whose_joined_outcome_was_seen_is_not_registered(tmp_path):
    repo = study(tmp_path)
    plan = json.loads(repo.read("prereg/v1.yaml"))
    joined, plan["questions"] = plan["questions"]["Q"], {"A": {"experiment": "survey"}}
    plan["questions"]["A"]["estimates"] = {"gain": "mean(mood)"}
    repo.write("prereg/v1.yaml", json.dumps(plan))
    result(locked(repo), "A")
    assert standing(amend(repo, questions={"Q": joined})) != "registered"


@pytest.mark.parametrize(
    ("steps", "rows", "said"),
    [
        ([DIRECT], answers(), ["2 rows with who=p2", "`duplicates: last`", "first: 1, per: [who]"]),
        ([DIRECT], answers(WHOLE[:5]), ["no match for 2 of 12 rows", "pid=p6", "unmatched: drop"]),
        ([JOIN], answers([(n, 1, n) for n in range(6)]), ["type text", "types: {who: text}"]),
        ([JOIN], answers([("P01", 1, 1), *WHOLE[1:]]), ["rename: {who: {P01: p1}}"]),
        ([DIRECT], answers(WHOLE, "who,rt,mood"), ["Both these rows and survey have", "'rt'"]),
        ([DIRECT | {"by": ["pid"]}], answers(WHOLE), ["no column", "pid"]),
        ([DIRECT | {"join": "survy"}], answers(), ["Did you mean 'survey'?"]),
        ([DIRECT | {"join": "S"}], answers(), ["goes in a circle"]),
        ([DIRECT], answers(WHOLE, "who,done,moods"), ["no column 'mood'"]),
        ([SPREAD | {"by": []}], answers(), ["Several rows have load=low", "summarise"]),
        ([{"add": {"x": "'a' if rt > 9 else 1"}}], answers(), ["One branch is text"]),
        ([{"add": {"x": "'a' if rt > 9 else rt"}}], answers(), ["One branch is text"]),
        ([{"add": {"x": "1 + ('a' if rt else 'b')"}}], answers(), ["it is not a number"]),
    ],
)
def test_lock_says_what_would_settle_it(tmp_path, steps, rows, said):
    gain = "mean(rt)" if "add" in steps[0] else "mean(rt + mood)"
    text = refusal(study(tmp_path, steps, gain, files={"a.csv": rows}))
    assert all(each in text for each in said), text


def test_a_blank_key_matches_nothing(tmp_path):
    files = {"t.csv": TRIALS + ",low,1000\n", "a.csv": answers([*WHOLE, ("", 1, 7), ("", 1, 8)])}
    repo = study(tmp_path, [DIRECT], files=files)
    assert "'pid' is blank in 1 of 13 rows" in refusal(repo)
    repo.edit("prereg/v1.yaml", '"join": "survey"', '"join": "survey", "unmatched": "drop"')
    found = result(locked(repo))
    assert (value(found), found["flow"][0]["undecided"]) == (pytest.approx(40.25), 1)


def test_a_column_on_both_sides_does_no_harm_unless_it_is_read_later(tmp_path):
    files = {"a.csv": answers(WHOLE, "who,load,mood")}
    steps = [{"keep": "load == 'low'"}, JOIN]
    repo = study(tmp_path, steps, files=files, finished=[{"keep": "load == 1"}])
    assert value(result(locked(repo))) == pytest.approx(38.5)


def test_spread_makes_a_column_of_each_label(tmp_path):
    steps = [{"keep": "rt != 66"}, SPREAD, {"keep": "not undefined(high)"}]
    found = result(locked(study(tmp_path, steps, "mean(high - low)")))
    assert (value(found), [each["rows"] for each in found["flow"]]) == (3, [11, 6, 5])


def test_spread_names_numbered_and_several_columns_after_both(tmp_path):
    added = {"add": {"wave": "2 if load == 'high' else 1", "twice": "2 * rt"}}
    steps = [added, {"spread": ["rt", "twice"], "across": "wave", "by": ["pid"]}]
    assert value(result(locked(study(tmp_path, steps, "mean(twice_2 - rt_1)")))) == 42


def test_spread_has_a_limit(tmp_path):
    rows = table([(f"p{n}", f"c{n}", 1) for n in range(10_001)], "pid,load,rt")
    assert "10,001 columns" in refusal(study(tmp_path, [SPREAD], "mean(c1)", files={"t.csv": rows}))


def test_a_condition_picks_text(tmp_path):
    band = "'slow' if rt > 50 else (load if rt > 30 else 'fast')"
    repo = study(tmp_path, [{"add": {"band": band}}], "count(rt)", asked={"by": ["band"]})
    counts = {each["by"]["band"]: each["n"] for each in result(locked(repo))["strata"]}
    assert counts == {"fast": 5, "high": 2, "low": 2, "slow": 3}


def published(repo):
    result(locked(repo))
    strata = json.loads(repo.read("results/Q/result.json"))["strata"]
    return [each["estimates"]["gain"]["value"] for each in strata]


@pytest.mark.parametrize("ours", [True, False], ids=["both private", "one private"])
@pytest.mark.parametrize(("person", "shown"), [("who", [3.5]), ("done", [None])])
def test_people_are_counted_on_both_sides_of_a_join(tmp_path, ours, person, shown):
    """By `done`, all six rows of the private table are one person's."""
    private = {"t": {"private": ours}, "a": {"private": True, "person": person}}
    files = {"a.csv": answers(WHOLE), ".gitignore": "a.csv\n" + "t.csv\n" * ours}
    assert published(study(tmp_path, [DIRECT], "mean(mood)", files=files, **private)) == shown


@pytest.mark.parametrize(
    ("step", "gain", "shown"),
    [
        (SPREAD, "mean(low)", [35]),
        ({"spread": "rt", "across": "pid", "by": ["load"]}, "mean(p1 + 0)", [None]),
    ],
)
def test_people_are_followed_through_a_spread(tmp_path, step, gain, shown):
    repo = study(tmp_path, [step], gain, files={".gitignore": "t.csv\n"}, t={"private": True})
    assert published(repo) == shown


def test_a_join_is_simulated(tmp_path):
    scenarios = {
        "trials": {"data": "t", "rows": {"pid": 6}, "columns": {"rt": "normal(10, 0.1)"}},
        "people": {"data": "a", "rows": {"who": 6}, "columns": {"mood": "normal(-3, 0.1)"}},
    }
    repo = study(tmp_path, [DIRECT], scenarios=scenarios)
    assert "100" in repo.prereg("simulate", "Q", "--runs", "20").out


def test_a_table_is_joined_to_the_rows_of_a_program(tmp_path):
    repo = sweep(
        tmp_path,
        data={"base": {"path": "base.csv"}, "costs": {"path": "costs.csv"}},
        experiments={"E": experiment(), "C": {"kind": "table", "data": "costs"}},
        samples={"S": {"experiment": "C", "steps": [{"join": "means", "by": ["method"]}]}}
        | {
            "means": {
                "experiment": "E",
                "steps": [{"summarise": {"m": "mean(score)"}, "by": ["method"]}],
            }
        },
        questions={"Q": {"sample": "S", "estimates": {"gain": "sum(m * cost)"}}},
    )
    repo.write("costs.csv", "method,cost\nold,10\nnew,100\n")
    repo.commit()
    assert value(result(locked(repo))) == 0.5 * 10 + 3.5 * 100


RESTARTED = answers([("p2", 0, 9), *WHOLE])


@pytest.mark.parametrize(
    ("choice", "expected"), [("last", "registered"), ("first", "amended_after_results")]
)
def test_a_restart_in_late_data_has_one_free_way_out(tmp_path, choice, expected):
    repo = study(tmp_path, [DIRECT], files={"a.csv": None}, a={"rows": [6, 9]})
    assert "`unmatched`" in repo.prereg("lock", "--yes").text
    repo.write("a.csv", RESTARTED)
    assert "who=p2" in repo.prereg("run", "Q", expect=2).err
    assert not any("p2" in file.read_text() for file in repo.path.glob("results/**/*.*"))
    found = result(amend(repo, {"samples.S.steps.0.duplicates": (None, choice)}))
    assert found["standing"] == expected
    assert value(found) == pytest.approx(40.25 + (7 / 6 if choice == "first" else 0))
    repo.prereg("verify")


def test_a_restart_is_settled_alike_in_the_join_of_a_data_entry(tmp_path):
    joined = {"rows": 12, "join": {"path": "b.csv", "key": "pid", "its_key": "who"}}
    repo = locked(study(tmp_path, [], files={"t.csv": None}, t=joined))
    repo.write("t.csv", TRIALS)
    repo.write("b.csv", RESTARTED)
    assert "`duplicates: last`" in " ".join(repo.prereg("run", "Q", expect=2).err.split())
    found = result(amend(repo, {"data.t.join.duplicates": (None, "last")}))
    assert (found["standing"], value(found)) == ("registered", pytest.approx(40.25))


def test_only_chooses_among_the_matches_of_a_data_entry(tmp_path):
    joined = {"only": {"done": 1}, "join": {"path": "a.csv", "key": "pid", "its_key": "who"}}
    rows = answers([*ANSWERED, ("p3", 0, 9), ("p6", 0, 9), ("p6", 0, 8)])
    found = result(locked(study(tmp_path, [], files={"a.csv": rows}, t=joined)))
    assert value(found) == pytest.approx(34.5)


@pytest.mark.parametrize("sized", ["S", "finished"])
def test_a_sample_is_collected_through_a_join(tmp_path, sized):
    samples = {
        "finished": {"experiment": "survey", "steps": FINISHED},
        "S": {"experiment": "task", "steps": [JOIN]},
    }
    samples[sized] |= {"size": 4}
    repo = locked(study(tmp_path, files={"a.csv": answers(WHOLE[:3])}, samples=samples))
    assert "3 of 4" in repo.prereg("run", "Q", expect=None).text
    repo.write("a.csv", answers(WHOLE[:5]))
    found = result(repo)
    assert (found["standing"], value(found)) == ("registered", pytest.approx(25 + 1.25 + 2.5))
    repo.write("a.csv", answers(WHOLE))
    repo.prereg("verify")
    repo.edit("a.csv", "p2,1,2", "p2,1,3")
    assert "Verified" not in repo.prereg("verify", expect=None).text


def test_the_draft_scenarios_of_a_join_and_a_spread_run(tmp_path):
    steps = [JOIN, SPREAD | {"by": ["pid", "done"]}]
    repo = study(tmp_path, steps, "mean(high - low)")
    draft = read_document("draft", repo.prereg("simulate", "Q", "--draft").out.encode()).value
    plan = json.loads(repo.read("prereg/v1.yaml")) | draft
    repo.write("prereg/v1.yaml", json.dumps(plan))
    assert "not_computed" not in repo.prereg("simulate", "Q", "--runs", "10").text


@pytest.mark.parametrize(
    ("is_late", "expected"), [(False, "amended_while_blind"), (True, "amended_after_results")]
)
def test_a_blind_review_reads_the_open_side_of_a_join_on_record(tmp_path, is_late, expected):
    files = {"a.csv": answers(WHOLE), "t.csv": None if is_late else TRIALS}
    data = {"a": {"blind": ["mood"], "rows": 6}, "t": {"rows": 12} if is_late else {}}
    repo = locked(study(tmp_path, [DIRECT], "mean(rt * mood)", files=files, **data))
    repo.write("t.csv", TRIALS)
    review = result(repo, "Q", "--blind")
    assert (review["standing"], review["strata"][0]["n"]) == ("blind", 12)
    alone = {"experiment": "task", "estimates": {"gain": "mean(rt)"}}
    amend(repo, {"constants.least": (5, 1)}, questions={"A": alone})
    repo.prereg("unblind", "--yes")
    assert standing(repo) == expected
    assert value(result(repo)) != pytest.approx(value(review))
    assert standing(repo, "A") not in ("registered", "amended_while_blind")
    repo.prereg("verify")
