"""Reports of real runs."""

import csv
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
from markdown_it import MarkdownIt
from prereg.engine.data.measurements import decode
from prereg.engine.data.rows import tidy
from support import shared

SVG = "{http://www.w3.org/2000/svg}"


def rows(repo, path):
    return list(csv.DictReader(io.StringIO(repo.read(path))))


def labels(repo, path):
    return [node.text for node in ElementTree.fromstring(repo.read(path)).iter(f"{SVG}text")]


def generated(repo):
    paths = (repo.path / "results").rglob("*.*")
    kinds = (".html", ".md", ".csv", ".tex", ".svg")
    return {p.relative_to(repo.path): p.read_bytes() for p in paths if p.suffix in kinds}


def measured(repo, experiment, level):
    cells = [path.read_bytes() for path in (repo.path / "results" / experiment).glob("*.json")]
    return tidy((json.loads(cell)["cell"], decode(cell)[level]) for cell in cells)


def test_it_opens_with_the_verdict_and_the_plot_and_then_the_rule_with_its_numbers(stability):
    wanted = [
        "rank the volumes alike",
        "FAIL",
        "Publish rank bands instead of ranks.",
        "registered",
        "Known at the lock",
        "prereg-v1",
        "figures/compared.svg",
        "48 < 48 or undefined(0.7497)",
        "0.7497 >= 0.85",
        "at 0.85 the verdict would be PASS",
        "n is 48, exactly on the threshold: at 47 the verdict would be INSUFFICIENT",
        "figures/bands.svg",
        "Excluded 16",
        "data/scores.csv already existed at the lock",
        "1 cell of resample",
    ]
    assert re.search(
        ".*".join(map(re.escape, wanted)), stability.read("results/H1/report.md"), re.S
    )


def test_a_failed_gate_publishes_the_bands_and_not_the_ranking(stability):
    expected = json.loads(shared("data/stability-published/expected.json").read_text())
    found = rows(stability, "results/H1/rank_bands.csv")
    bands = {row["volume"]: {end: int(row[end]) for end in ("best", "worst")} for row in found}
    assert bands == expected["v2"]["rank_bands"]
    assert not list(stability.path.glob("results/H1/**/ranking*"))


def test_long_names_that_are_alike_stay_apart_in_a_plot(stability):
    volumes = [
        text for text in labels(stability, "results/H1/figures/bands.svg") if "PHerc" in text
    ]
    assert len(volumes) == 48
    assert len(set(volumes)) >= 47  # two differ only after the 33rd character that is not shared


def test_exports_keep_every_digit(stability):
    rho, *_ = rows(stability, "results/H1/tables/estimates.csv")
    result = json.loads(stability.read("results/H1/result.json"))
    assert float(rho["value"]) == result["strata"][0]["estimates"]["rho"]["value"]
    assert (rho["standing"], rho["tag"]) == ("registered", "prereg-v1")
    assert r"mean\_abs\_diff & 48 & 2.938 \\" in stability.read("results/H1/tables/estimates.tex")


def test_another_clone_writes_the_same_bytes_whatever_its_settings(hostile, tmp_path, monkeypatch):
    hostile.prereg("report")
    hostile.commit()
    before = generated(hostile)
    clone = hostile.clone(tmp_path / "clone")
    clone.write("matplotlibrc", "font.size: 30\nlines.linewidth: 9\ntext.usetex: True\n")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    for path in before:
        (clone.path / path).unlink()
    clone.spawn("report")
    assert Path("results/Q/figures/forest.svg") in before
    assert generated(clone) == before


def test_only_what_the_plan_asks_for_leaves_the_table(hostile):
    files = generated(hostile)
    tables = {path.name for path in files if path.parent.name == "Q" and path.suffix == ".csv"}
    assert tables == {"bands.csv", "always.csv"}
    for content in files.values():
        assert not re.search(rb"SECRET|hidden|1234\.5", content)


def test_a_formula_stays_text_and_a_negative_number_stays_a_number(hostile):
    change = {row["unit"]: row["change"] for row in rows(hostile, "results/Q/always.csv")}
    assert (change["'=1+1"], change["'@SUM(A1)"], change["'-2+3"]) == ("-1.5", "-0.25", "-0.5")


def test_exclusions_flags_and_limits_are_listed(hostile):
    page = hostile.read("results/Q/report.md")
    assert "unit=u7 | b = missing" in page
    assert "Flag large was raised 1 time" in page
    assert "## Known limits" in page


def test_text_stays_text_in_markdown_svg_and_latex(hostile):
    html = MarkdownIt("commonmark").enable("table").render(hostile.read("results/Q/report.md"))
    assert (
        "&lt;script&gt;alert(1)&lt;/script&gt; [bold]x[/] $a^b$ **b** \\end{x} | \\x1b[2J" in html
    )
    assert not re.search('<script|<img src=x|<b>|href="b"', html)
    assert {"$\\frac$", "<img src=x onerror=alert(1)>"} < {
        *labels(hostile, "results/Q/figures/bands.svg")
    }
    latex = hostile.read("results/Q/always.tex")
    assert r"\$x\_\$ \textless{}b\textgreater{} & \$\textbackslash{}frac\$ & " in latex


def test_the_grid_shows_mean_aut_over_the_seeds_that_all_cells_have(temporal):
    common = measured(temporal, "grid", "windows").filter(pl.col("seed") < 2)
    means = common.group_by("delay", "budget").agg(pl.mean("aut")).sort("delay", "budget")["aut"]
    drawn = [t for t in labels(temporal, "results/labels/figures/grid.svg") if t.startswith("0.")]
    assert drawn == [f"{mean:.4f}" for mean in means]
    assert not (temporal.path / "results/alarms/figures/grid.svg").exists()


def test_f1_over_time_marks_each_slot_with_a_refit_or_an_alarm(temporal):
    slots = measured(temporal, "watched", "slots")
    events = slots.group_by("policy", "position").agg(pl.max("refit", "alarm"))
    assert events["refit"].sum() and events["alarm"].sum()
    figure = ElementTree.fromstring(temporal.read("results/alarms/figures/f1.svg"))
    groups = [g for g in figure.iter(f"{SVG}g") if g.get("id", "").startswith("PathCollection")]
    marks = sum(len(g.findall(f".//{SVG}use")) or len(g.findall(f"{SVG}path")) for g in groups)
    assert marks == events["refit"].sum() + events["alarm"].sum()
    assert {"idle", "alert"} < {*labels(temporal, "results/alarms/figures/f1.svg")}


def test_the_forest_plot_puts_the_interval_and_the_margin_to_scale(hostile):
    gain = json.loads(hostile.read("results/Q/result.json"))["strata"][0]["estimates"]["gain"]
    svg = hostile.read("results/Q/figures/forest.svg")

    def ends(style):
        path = re.search(rf'd="M ([\d.]+) [\d.]+\s+L ([\d.]+) [\d.]+\s+"[^>]*{style}', svg)
        return np.array([float(x) for x in path.groups()])

    zero, margin = ends("stroke: #1c2330")[0], ends("stroke-dasharray")[0]
    interval = (ends("stroke-width: 1.8") - zero) / (margin - zero) * 0.25
    np.testing.assert_allclose(interval, [gain["low"], gain["high"]], atol=1e-4)


def test_the_index_keeps_incomparable_experiments_apart(temporal):
    temporal.prereg("report")
    index = temporal.read("results/index.md")
    questions = index.partition("## Timeline")[0]
    assert "## [labels](labels/report.md)" in questions
    assert questions.count("results of grid and watched may not be compared") == 2
    assert "|" not in questions and "![" not in index
    assert "9 cells of grid, 2 cells of watched" in index


def test_a_post_hoc_arm_says_so_on_its_page_its_figures_and_the_index(hostile, tmp_path):
    hostile.commit()
    repo = hostile.clone(tmp_path / "clone")
    repo.prereg("run", "Q", "--set", "constants.margin=9", "--posthoc", "wide", "--reason", "Why")
    repo.prereg("report")
    (link,) = re.findall(r"\[Q, posthoc \(wide\)\]\((.*)\)", repo.read("results/index.md"))
    folder = Path("results", link).parent
    assert "**Standing:** posthoc (wide)" in repo.read(folder / "report.md")
    assert "posthoc" in labels(repo, folder / "figures/forest.svg")
    assert (repo.path / folder / "withheld.csv").exists()
    assert not (repo.path / folder / "bands.csv").exists()
    assert "**Verdict:** yes" in repo.read("results/Q/report.md")
