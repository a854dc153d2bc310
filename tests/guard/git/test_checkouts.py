"""Sparse, shallow and partial checkouts, filters and links."""

import shutil

import pytest
from trial import SCORE, V1, answer, caught, passes, raise_threshold

BONUS = "lib/bonus.py"


@pytest.mark.parametrize(
    "cone", [["prereg"], ["--no-cone", "/README.md"], ["--sparse-index", "lib"]]
)
def test_a_sparse_checkout_is_judged_as_it_is_staged(committed, cone):
    committed.git("status")  # git leaves a file in place until it knows it to be unchanged
    committed.git("sparse-checkout", "set", *cone)
    assert "outside this sparse checkout" in passes(committed)
    assert "git sparse-checkout" in committed.prereg("run", "RQ1", expect=3).text
    committed.git("sparse-checkout", "disable")
    committed.write("data/offsets.txt", "1\n2\n3\n")
    committed.commit()
    committed.git("sparse-checkout", "set", *cone)
    caught(committed, "data/offsets.txt")


def test_the_skip_bit_alone_hides_no_deletion(locked):
    locked.git("update-index", "--skip-worktree", BONUS)
    (locked.path / BONUS).unlink()
    caught(locked, BONUS)


def test_lock_refuses_to_pin_part_of_a_folder(draft):
    draft.write("lib/gpu/fit.py", "RATE = 1\n")
    draft.commit()
    draft.git("sparse-checkout", "set", "prereg", "data", "lib/cpu")
    assert "lib/gpu/fit.py" in draft.prereg("lock", "--yes", expect=1).text
    draft.write("README.md", "Elsewhere")
    draft.write("paper/draft.tex", "Outside the cone")
    draft.git("add", "--sparse", "paper")
    draft.commit()
    draft.git("sparse-checkout", "set", "prereg", "data", "lib")
    draft.prereg("lock", "--yes")
    assert "paper/draft.tex" in draft.git("ls-tree", "-r", "--name-only", "prereg-v1")
    assert answer(draft)["standing"] == "registered"


@pytest.mark.parametrize("file", [V1, BONUS, "lib/new.py", "results/RQ1/report.md"])
def test_the_hook_of_a_shallow_clone_stops_only_what_touches_the_study(committed, tmp_path, file):
    clone = committed.clone(tmp_path / "clone", "--depth=1")
    clone.write("paper.tex", "Draft")
    clone.git("add", "-A")
    assert "Nothing of the study is staged" in clone.prereg("check", "--staged").text
    clone.write(file, "# Changed\n")
    clone.git("add", "-A")
    assert "--unshallow" in clone.prereg("check", "--staged", expect=3).text


def test_a_partial_clone_that_cannot_reach_its_remote(committed, tmp_path):
    committed.git("config", "uploadpack.allowFilter", "true")
    clone = committed.clone(tmp_path / "clone", "--filter=blob:none", "--sparse")
    shutil.move(committed.path, tmp_path / "away")
    assert "partial clone" in clone.prereg("check", expect=3).text
    shutil.move(tmp_path / "away", committed.path)
    passes(clone)


@pytest.mark.parametrize(
    ("attribute", "content"),
    [
        ("filter=strip", b"A = 1\n# Out: 1\n"),
        ("ident", b"# $Id$\n"),
        ("working-tree-encoding=UTF-16", "A = 1\n".encode("utf-16-be").join([b"\xfe\xff", b""])),
        ("text", b"\0\r\n\n"),
        ("eol=crlf", b"\0\r\n\n"),
    ],
)
def test_lock_refuses_a_file_that_git_would_not_give_back(draft, tmp_path, attribute, content):
    draft.git("config", "filter.strip.clean", "sed '/^# Out/d'")
    draft.write("lib/extra", content)
    draft.write(".gitattributes", f"extra {attribute}\n")
    draft.commit()
    text = draft.prereg("lock", "--yes", expect=1).text
    assert f"lib/extra (`{attribute}`)" in text
    draft.write(".gitattributes", f"extra {attribute}\nextra {text.split('`')[3]}\n")
    draft.prereg("lock", "--yes")
    draft.commit()
    passes(draft.clone(tmp_path / "clone"))


def test_a_filter_that_encrypts(draft, tmp_path):
    key = [f"filter.secret.{way}=tr 0-9 5-90-4" for way in ("clean", "smudge")]
    for setting in key:
        draft.git("config", *setting.split("="))
    draft.write(".gitattributes", "*.txt filter=secret\n")
    draft.git("add", "--renormalize", ".")
    draft.commit()
    draft.prereg("lock", "--yes")
    passes(draft.clone(tmp_path / "with", "-c", key[0], "-c", key[1]))
    caught(without := draft.clone(tmp_path / "without"), "filter=secret", code=3)
    without.write("data/offsets.txt", "1\n2\n3\n")
    caught(without, "data/offsets.txt differs")


def test_a_filter_hides_no_edit(locked):
    locked.git("config", "filter.hide.clean", "sed s/2.5/0.5/")
    locked.write(".git/info/attributes", "* filter=hide\n")
    raise_threshold(locked)
    locked.git("add", V1)
    assert locked.git("status", "--short", V1) == ""
    caught(locked, "constants.threshold")


def test_pinned_code_behind_a_link(draft, tmp_path):
    draft.write("tools/score.py", SCORE)
    (draft.path / "score.py").unlink()
    (draft.path / "score.py").symlink_to("tools/score.py")
    draft.commit()
    draft.write("tools/score.py", f"{SCORE}# Not committed yet\n")
    draft.prereg("lock", "--yes")
    passes(draft.clone(tmp_path / "clone"))
    caught(draft.clone(tmp_path / "flat", "-c", "core.symlinks=false"), "core.symlinks", code=3)
    sparse = draft.clone(tmp_path / "sparse")
    sparse.git("sparse-checkout", "set", "--no-cone", "/prereg")
    passes(sparse)
    (draft.path / "score.py").unlink()
    caught(draft, "score.py is missing")
