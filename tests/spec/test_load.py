"""Mistakes come together, in plain words, at the place where they were written."""

import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prereg.spec.addenda.diff import diff, diff_plans
from prereg.spec.addenda.skeleton import written
from prereg.spec.errors import BadInput
from prereg.spec.load import load_plan
from prereg.spec.loading.document import parse_value, read_document
from ruamel.yaml import YAML
from support import PROJECT, Repo

V1 = (PROJECT / "prereg/studies/command/prereg/v1.yaml").read_text()
DRIFTWATCH = PROJECT / "prereg/studies/driftwatch"


def edited(*pairs):
    text = V1
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def mistakes(text):
    with pytest.raises(BadInput) as caught:
        load_plan({"prereg/v1.yaml": text if isinstance(text, bytes) else text.encode()})
    return [str(mistake) for mistake in caught.value.mistakes]


def place(text, word):
    before = text[: text.index(word)]
    return f"prereg/v1.yaml:{before.count(chr(10)) + 1}:{len(before) - before.rfind(chr(10))}:"


def test_check_lists_structural_and_semantic_mistakes_together(tmp_path):
    text = edited(
        ("title:", "titel:"),
        ("measures:", "maesures:"),
        ('"{seed}"', '"{sead}"'),
        ("    units:", "    unitz:"),
        ("rule: gain", "rule: gian"),
    )
    ran = Repo.create(tmp_path, {"prereg/v1.yaml": text}).prereg("check", expect=2)
    meant = {"titel": "title", '"{sead}"': "seed", "maesures": "measures", "unitz": "units"}
    for typo, word in (meant | {"gian": "gain"}).items():
        [line] = [line for line in ran.text.splitlines() if place(text, typo) in line]
        assert f"Did you mean '{word}'?" in line
    assert "5 mistakes" in ran.text


@pytest.mark.parametrize(
    ("old", "new", "at", "says"),
    [
        ("level: 0.95", 'level: "0.95"', '"0.95"', "Expected a number, not '0.95'. Remove the"),
        ("level: 0.95", "level: 95", "95}", "Did you mean 0.95?"),
        ("method: t,", "method: bootstrp,", "bootstrp", "Did you mean 'bootstrap'?"),
        ("kind: command", "kind: comand", "comand", "Did you mean 'command'?"),
        ("units: [seed]", "units: zeed", "zeed", "Put it in [brackets]."),
        ("[0, 1,", "[[9], 1,", "[9]", "Expected true or false, a number or text, not a list."),
        ("gain: 0.01", "gain: [0.01]", "[0.01]", "not a list"),
        ("gain: 0.01", "gain: 123e456", "123e456", "too large"),
        ("gain: 0.01", "gain: .nan", ".nan", "not finite"),
        ("gain: 0.01", "gain: &a 0.01", "&a", "Anchors"),
        ("gain: 0.01", "gain: *a", "*a", "Aliases"),
        ("gain: 0.01", "gain: !!float 0.01", "!!", "tags"),
        ("gain: 0.01", "gain: 0.01\n  smallest_gain: 7", "smallest_gain: 7", "already on line"),
        ("gain: 0.01", "gain: 0.01\n  <<: {a: 1}", "<<", "Merge keys"),
        ("gain: 0.01", "gain: \x07", "\x07", "control character U+0007"),
        ("  smallest_gain", "\tsmallest_gain", "\t", "not tabs"),
        ("version: 1", "version: 22", "22", "this is version 1"),
        ("format: 1", "format: true", "true", "must say `format: 1`"),
        ("    measures: [score]", "", "sweep:", "The key `measures` is missing."),
        ("[experiment.py]", "[../x.py]", "../", "leaves the study's folder"),
        ("[experiment.py]", "['C:/x.py']", "'C:", "leaves the study's folder"),
        ("\nrules:", "\nlocks: [/etc/x]\nrules:", "/etc", "leaves the study's folder"),
        ("H1:", "Sweep:", "Sweep", "collide with that of experiments.sweep"),
        ("H1:", "Ledger:", "Ledger", "results/ledger"),
        ("H1:", "../H1:", "../", "cannot be a folder"),
        ("H1:", "NUL:", "NUL", "cannot be a folder"),
        ("\nrules:", "  b: {like: swep}\nrules:", "swep", "Did you mean 'sweep'?"),
        ("\nrules:", "  b: {like: c }\n  c: {like: b}\nrules:", "c }", "circle: b, c"),
        ("    rule: gain", "    parts: {p: {estimates: [gian]}}", "gian", "Did you mean 'gain'?"),
        (
            "mean(new.score - baseline.score)",
            "{value: mean(new.score), test: {method: t, alternativ: less}}",
            "alternativ",
            "Did you mean 'alternative'?",
        ),
    ],
)
def test_one_mistake_gives_one_message(old, new, at, says):
    [message] = mistakes(text := edited((old, new)))
    assert message.startswith(place(text, at)) and says in message


def test_an_entry_of_the_wrong_type_hides_no_other_entrys_mistake():
    other = "  H2: {experiment: swoop, estimates: {m: mean(score)}}\n"
    wrong_type, undefined = mistakes(edited(("[score]", "7")) + other)
    assert "Expected a list" in wrong_type and "Did you mean 'sweep'?" in undefined


def test_a_question_on_an_unsound_experiment_is_still_checked():
    text = edited(
        ("[score]", "7"), ("rule: gain", "rule: gian\n    rows: slots"), ("(new.", "(nev.")
    )
    wrong_type, arm, rule = mistakes(text)
    assert "Expected a list" in wrong_type and "'new'?" in arm and "'gain'?" in rule


def test_a_wrong_type_in_the_data_hides_no_mistake_of_a_two_stage_question():
    files = {
        path.relative_to(DRIFTWATCH).as_posix(): path.read_bytes()
        for path in DRIFTWATCH.glob("prereg/**/*.yaml")
    }
    for name, content in files.items():
        content = re.sub(rb"\bratio: [\d.]+", b"ratio: lots", content)
        files[name] = content.replace(b"rule: contrast", b"rule: contrst")
    with pytest.raises(BadInput) as caught:
        load_plan(files)
    found = "\n".join(map(str, caught.value.mistakes))
    assert "not 'lots'" in found and "There is no rule 'contrst'" in found


@pytest.mark.parametrize(
    "wrong",
    [
        ("0.95", "high"),
        ("0.95", "95"),
        ("rule: gain", "rule: gain\n    by: 7"),
        ("rule: gain", "rule: gain\n    where: [1]"),
        ("rule: gain", "rule: gain\n    parts: {p: {eligible: 3}}"),
        ("units: [seed]", "units: seed"),
    ],
)
def test_a_wrong_type_neither_hides_nor_invents_a_mistake_in_its_question(wrong):
    assert len(mistakes(edited(wrong))) == 1
    found = mistakes(edited(wrong, ("rule: gain", "rule: gian")))
    assert len(found) == 2 and sum("Did you mean 'gain'?" in each for each in found) == 1


def test_a_wrong_setting_hides_no_mistake_in_an_expression():
    arm, level = mistakes(edited(("0.95", "95"), ("(new.", "(nev.")))
    assert "'new'?" in arm and "Did you mean 0.95?" in level


def test_an_inherited_mistake_is_listed_once_where_it_was_written():
    text = edited(("[score]", "7"), ("\nrules:", "  b: {like: sweep}\nrules:"), ("0.95", "95"))
    found = mistakes(text + "    parts: {p: {where: seed < 3}}\n")
    assert [m.split(": ")[1] for m in found] == [
        "experiments.sweep.measures",
        "questions.H1.interval.level",
    ]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("format: 2\nnovel: key\n", "Upgrade prereg"),
        ("", "Expected a registration"),
        ("%YAML 1.1\n---\n" + V1, "Directives"),
        (V1 + "---\na: 1\n", "one document"),
        ("a: " + "[" * 500, "levels deep"),
        ("#" * 1_000_001, "over the limit"),
        (V1.encode("utf-16"), "Save the file as UTF-8"),
        (
            edited(("{method: [", "{" + "".join(f"f{i}: [1, 2], " for i in range(60)) + "m: [")),
            "cells",
        ),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_file_that_is_refused_whole(text, says):
    [message] = mistakes(text)
    assert says in message


def test_a_windows_file_is_the_same_plan():
    windows = V1.replace("\n", "\r\n").encode("utf-8-sig")
    assert load_plan({"prereg/v1.yaml": windows}) == load_plan({"prereg/v1.yaml": V1.encode()})


def test_scalars_follow_yaml_1_2():
    value = parse_value("[1e-4, no, 010, 0x1F, 10_000, 2026-13-45, ~, True, '1', 1:30, .5]")
    assert not diff(value, [1e-4, "no", 10, 31, 10000, "2026-13-45", None, True, "1", "1:30", 0.5])


def values(text):
    numbers = st.integers(-(10**9), 10**9) | st.floats(allow_nan=False, allow_infinity=False)
    return st.recursive(
        st.none() | st.booleans() | numbers | text,
        lambda inner: st.lists(inner) | st.dictionaries(st.text("abc.-1", min_size=1), inner),
        max_leaves=8,
    )


@given(values(st.text("ab1.e-: #'no")))
def test_what_ruamel_writes_is_read_back(value):
    YAML(typ="safe", pure=True).dump({"key": value}, stream := io.BytesIO())
    assert json.dumps(read_document("x", stream.getvalue()).value["key"], sort_keys=True) == (
        json.dumps(value, sort_keys=True)
    )


@given(values(st.text()))
def test_what_a_skeleton_writes_is_read_back(value):
    assert json.dumps(parse_value(written(value))) == json.dumps(value)


@given(
    st.integers(0, len(V1)), st.integers(0, 12), st.text(" \n:-[]{},#'\"&*!|>?%\\a1", max_size=4)
)
def test_a_damaged_file_loads_or_is_refused_with_its_place(start, length, junk):
    try:
        load_plan({"prereg/v1.yaml": (V1[:start] + junk + V1[start + length :]).encode()})
    except BadInput as error:
        assert all(mistake.place.line for mistake in error.mistakes)


def test_a_setting_shows_as_a_difference_and_a_default_as_none():
    files = {"prereg/v1.yaml": V1.encode()}
    settings = {"constants.smallest_gain": 0.02, "questions.H1.interval.seed": 0}
    [difference] = diff_plans(load_plan(files), load_plan(files, settings))
    assert str(difference) == "constants.smallest_gain: registered 0.01, now 0.02"
    with pytest.raises(BadInput, match="Did you mean 'smallest_gain'"):
        load_plan(files, {"constants.smalest_gain": 0.02})
