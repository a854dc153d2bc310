"""Writing the plan as prose under docs/."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from ...guard.check.rendered import is_edited, is_rendered
from ...guard.files import with_lf, write_whole
from ...guard.study import Study
from ...report.pages.prose import prose_files
from ...spec.errors import Refused
from ...spec.layout import PROSE
from ...spec.loading.load import load_plan
from ..checkout import open_study, refuse
from .init import is_taken


def render(study: Study, notice: Callable[[str], None]) -> None:
    checkout = open_study(study)
    refuse([f for f in checkout.findings if f.code and f.topic == "plan"], "render")
    root, files = checkout.study.root, checkout.evidence.plan_files()
    load_plan(files)  # a page leaves out the decision records, which must hold as well
    pages = prose_files(files)
    present = {
        path: with_lf((root / path).read_bytes())
        for path in checkout.evidence.snapshots[-1].digests
        if path.startswith(PROSE)
    }
    by_hand = [path for path, content in present.items() if not is_rendered(content)]
    for path in (path for path in pages | present if path not in by_hand):
        notice(replace_page(root, path, present.get(path), pages.get(path)))
    if kept := [path for path in by_hand if path in pages]:
        raise Refused(
            f"Left {', '.join(kept)} alone: `prereg render` did not write it. To have it "
            "generated, give your file another name; `locks` can put it under the lock."
        )


def replace_page(root: Path, path: str, old: bytes | None, new: bytes | None) -> str:
    """Says what it did."""
    if old == new:
        return f"{path} is current"
    kept = ""
    if old and is_edited(old):
        names = (f"{path}.edited-{number}" for number in count(1))
        copy = next(name for name in names if not is_taken(root / name, old))
        write_whole(root / copy, old)
        kept = f"Kept your edits of {path} in {copy}\n"
    if not new:
        (root / path).unlink()
        return f"{kept}Removed {path}, whose YAML is gone"
    write_whole(root / path, new)
    return f"{kept}Wrote {path}"
