"""Data and code as they are on disk: pinning them, and handing them to the engine."""

import platform
import posixpath
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.execution.work import SCHEMAS, Setup
from ..engine.versions import ANALYSIS, library_versions, model_libraries
from ..guard.check.snapshots import POINTER
from ..guard.locks.pins import (
    UNLISTED,
    Pin,
    Pins,
    late_paths,
    pin_digest,
    require_utf8_names,
)
from ..guard.standing.registration import PinnedPlan
from ..spec.errors import BadInput, Refused
from ..spec.plan.plan import Plan
from ..spec.release import own_version
from .checkout import Checkout

if TYPE_CHECKING:  # polars is slow to import
    from ..engine.data.tables.reading import TableInUse


def pin_of(checkout: Checkout, plan: Plan, path: str) -> Pin:
    """Blind data count as absent. What has no pin is read by no analysis and no program."""
    if blind_behind(checkout, plan, path):
        return {}
    pin = checkout.hasher.listing(path)
    require_utf8_names(pin)
    names_files = pin.keys() - {posixpath.normpath(path)} and POINTER not in pin.values()
    return (
        {path + UNLISTED: pin_digest(pin)}
        if names_files and path in checkout.withheld(plan)
        else pin
    )


def blind_behind(checkout: Checkout, plan: Plan, path: str) -> str | None:
    """Say why a path may not be read, if it is blind or holds a blind file under any name."""
    for blind in sorted(checkout.blind(plan)):
        digests = set(checkout.hasher.listing(blind).values())
        if path == blind or digests.intersection(checkout.hasher.listing(path).values()):
            what = path if path == blind else f"{path} holds the data of {blind}, which"
            return (
                f"{what} is blind until `prereg unblind`. Till then only `prereg run --blind` "
                "reads it, through a locked entry of `data` with `blind`."
            )
    return None


def pins_now(checkout: Checkout, plan: Plan, paths: Iterable[str]) -> Pins:
    """Data that are yet to arrive are left out; anything else that is missing is an error."""
    pins = {path: pin_of(checkout, plan, path) for path in paths}
    late = late_paths(plan)
    if absent := [
        blind_behind(checkout, plan, path) or missing(plan, path)
        for path, pin in pins.items()
        if not pin and path not in late
    ]:
        raise BadInput("\n".join(absent))
    if pointers := [file for pin in pins.values() for file in pin if pin[file] == POINTER]:
        raise BadInput(f"{pointers[0]} is a Git LFS pointer, not the file. Run `git lfs pull`.")
    return {path: pin for path, pin in pins.items() if pin}


def missing(plan: Plan, path: str) -> str:
    entries = {name: data for name, data in plan.data.items() if path in data.paths()}
    for name, data in entries.items():
        if data.source:
            return f"{path} (data.{name}) is not in the study's folder. Get it from: {data.source}"
    advice = "is not in the study's folder. Put it there; in a draft, check the path."
    if not entries:
        return f"{path} {advice}"
    to_come = "If it is yet to come, give it `rows`, or give its sample a `size`."
    is_late = path in late_paths(plan)
    return f"{path} (data.{next(iter(entries))}) {advice}{'' if is_late else f' {to_come}'}"


def not_at_hand(checkout: Checkout, pins: Pins, paths: Iterable[str]) -> list[str]:
    """The paths whose files are not on disk as these pins have them."""
    return [
        path
        for path in paths
        if path not in pins or any(checkout.hasher.digest(f) != d for f, d in pins[path].items())
    ]


def require_at_hand(checkout: Checkout, pinned_plan: PinnedPlan, paths: Iterable[str]) -> None:
    if absent := not_at_hand(checkout, pinned_plan.pins, paths):
        pins_now(checkout, pinned_plan.plan, absent)
        raise BadInput("\n".join(missing(pinned_plan.plan, path) for path in absent))


def require_untouched(checkout: Checkout, files: Iterable[str], consequence: str) -> None:
    if touched := checkout.hasher.written_since(files):
        raise Refused(f"{touched[0]} was written to while this command was going. {consequence}")


def files_of(checkout: Checkout, pins: Pins) -> list[str]:
    return [file for pin in checkout.hasher.listed(pins).values() for file in pin]


def detect_dialects(checkout: Checkout, plan: Plan, pins: Pins) -> dict[str, dict]:
    """How these files are to be read, by digest, to be stored with their pins."""
    found, pins, root = {}, checkout.hasher.listed(pins), checkout.study.root
    for data in plan.data.values():
        files = {file: d for path in data.paths() for file, d in pins.get(path, {}).items()}
        if unread := [file for file in files if files[file] not in found]:
            from ..engine.data.formats.readers import dialects

            found |= {files[file]: how for file, how in dialects(root, data, unread).items()}
    return found


def add_schemas(dialects: dict[str, dict], tables: Iterable["TableInUse"]) -> None:
    """Put each table's schema into the dialect of its first file, beside those already there."""
    for table in tables:
        schemas = {**dialects.get(table.file, table.dialect).get(SCHEMAS, {})}
        schemas[table.reading] = schemas.get(table.reading, {}) | table.stored
        dialects[table.file] = {**dialects.get(table.file, table.dialect), SCHEMAS: schemas}


@contextmanager
def setup_for(
    checkout: Checkout, pinned_plan: PinnedPlan, dialects: Mapping[str, dict]
) -> Iterator[Setup]:
    """`dialects` are by digest, so that they follow a file's content."""
    pins = checkout.hasher.listed(pinned_plan.pins)
    digests = {file: digest for pin in pins.values() for file, digest in pin.items()}
    by_file = {file: dialects[digest] for file, digest in digests.items() if digest in dialects}
    with tempfile.TemporaryDirectory(prefix="prereg-", ignore_cleanup_errors=True) as scratch:
        given = pinned_plan.plan, pins, by_file, Path(scratch), pinned_plan.unseen
        yield Setup(checkout.study.root, *given, any_size=pinned_plan.any_size)


def environment(plan: Plan) -> dict[str, str]:
    """The versions that go on record with a lock and a run."""
    own = {"prereg": own_version(), "python": platform.python_version()}
    names = (name for spec in plan.experiments.values() for name in spec.libraries())
    return own | library_versions([*ANALYSIS, *names, *model_libraries(plan)])


def own_environments(checkout: Checkout, plan: Plan) -> dict[str, dict]:
    """By experiment. One that an earlier version locked need not be on this machine."""
    found = {}
    for name, spec in plan.experiments.items():
        if registered := spec.own_environment():
            from ..engine.kinds.command.environment import home_of, packages_in

            found[name] = {}
            with suppress(BadInput):
                found[name] = packages_in(home_of(checkout.study.root, registered))
    return found
