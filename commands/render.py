"""`prereg render`: the plan as prose under docs/."""

from argparse import Namespace
from itertools import count
from pathlib import Path

from ..guard.files import with_lf, write_whole
from ..guard.layout import PROSE
from ..guard.rendered import is_edited, is_rendered
from ..report.prose import prose_files
from ..report.text import say
from ..spec.errors import Refused
from ..spec.load import load_plan
from .common import open_study, refuse


def main(arguments: Namespace) -> int:
    opened = open_study()
    refuse([f for f in opened.findings if f.code and f.topic == "plan"], "render")
    root, files = opened.study.root, opened.evidence.plan_files()
    load_plan(files)  # a page leaves out the decision records, which must hold as well
    pages = prose_files(files)
    present = {
        path: with_lf((root / path).read_bytes())
        for path in opened.evidence.places[-1].digests
        if path.startswith(PROSE)
    }
    by_hand = [path for path, content in present.items() if not is_rendered(content)]
    for path in (path for path in pages | present if path not in by_hand):
        replace_page(root, path, present.get(path), pages.get(path))
    if kept := [path for path in by_hand if path in pages]:
        raise Refused(
            f"Left {', '.join(kept)} alone: `prereg render` did not write it. To have it "
            "generated, give your file another name; `locks` can put it under the lock."
        )
    return 0


def replace_page(root: Path, path: str, old: bytes | None, new: bytes | None) -> None:
    if old == new:
        say(f"{path} is current")
        return
    if old and is_edited(old):
        copy = next(c for n in count(1) if not (root / (c := f"{path}.edited-{n}")).exists())
        write_whole(root / copy, old)
        say(f"Kept your edits of {path} in {copy}")
    if new:
        write_whole(root / path, new)
        say(f"Wrote {path}")
    else:
        (root / path).unlink()
        say(f"Removed {path}, whose YAML is gone")
