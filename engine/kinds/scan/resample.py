"""From one volume to the rows of its cells."""

from collections.abc import Sequence
from pathlib import Path
from statistics import pstdev

from ....spec.digest import digest_of
from ....spec.kinds.scan import MEASURES, RUNS, SKIPS, ScanExperiment
from ....spec.reasons import quoting
from ...execution.work import CellFailed, Measured, Row
from .lattice import balanced_order, deal, pick
from .sample import Run, Sampler
from .score import combine, points, rounded_score
from .sources import Denied, open_source
from .volume import Missing, Unreadable, Volume

WITNESSES = 16  # other volumes to try, spread over the list


def resample(
    root: Path, scan: ScanExperiment, volume: str, sizes: Sequence[int]
) -> dict[int, Measured]:
    """The volume's cell for each number of chunks per run."""
    arms, doubt = attempt(root, scan, volume, sizes)
    if doubt:
        require_location(root, scan, volume, doubt)
    if isinstance(doubt, Denied):  # the location may have recovered in the meantime
        arms, _ = attempt(root, scan, volume, sizes)
    return {size: cell(a, b, size, scan) for size, (a, b) in arms.items()}


def attempt(
    root: Path, scan: ScanExperiment, volume: str, sizes: Sequence[int]
) -> tuple[dict[int, list[Run]], Denied | Missing | None]:
    """The runs, and a fault that could be the location's as well as the volume's."""
    with open_source(root, scan, volume) as source:
        try:
            arms = sample_arms(Volume(source), scan, sizes)
        except (Unreadable, Denied) as error:
            arms = {size: [Run(error=str(error))] * 2 for size in sizes}
            return arms, error if isinstance(error, Denied | Missing) else None
    return arms, next((run.denied for runs in arms.values() for run in runs if run.denied), None)


def sample_arms(volume: Volume, scan: ScanExperiment, sizes: Sequence[int]) -> dict[int, list[Run]]:
    halves = deal(list(balanced_order(volume.grid, scan.sampling.spread, scan.sampling.bases)))
    sampler = Sampler(volume, scan)
    arms = {size: [sampler.run(shards, size) for shards in halves] for size in sizes}
    runs = arms[max(sizes)]
    if any(run.skipped["undecodable_chunks"] for run in runs) and not any(r.chunks for r in runs):
        volume.chunk_decoder.round_trip()  # is it the bytes, or this machine's codec?
    return arms


def cell(a: Run, b: Run, size: int, scan: ScanExperiment) -> Measured:
    rows = [run_row(a, scan), run_row(b, scan)]
    rows.append(pooled_row(rows, size, scan))
    common = dict.fromkeys(MEASURES["runs"]) | {"shared_chunks": len(a.chunks.keys() & b.chunks)}
    runs = [{"run": name, **common, **row} for name, row in zip(RUNS, rows, strict=True)]
    chunks = [
        {"run": name, "chunk": chunk, "score": rounded_score(values, scan.score), **values}
        for name, run in zip(RUNS, (a, b), strict=False)
        for chunk, values in run.chunks.items()
    ]
    error = a.error or b.error
    return Measured({"runs": runs, "chunks": chunks}, flags={"unreadable": error} if error else {})


def run_row(run: Run, scan: ScanExperiment) -> Row:
    row = {
        "decoded": len(run.chunks),
        **{name: run.skipped[name] for name in SKIPS},
        "digest": digest_of(run.read) if run.read else None,
        "error": run.error,
    }
    if not run.chunks:
        return row
    chunks = list(run.chunks.values())
    means = combine(chunks)
    spread = pstdev(points(chunk, scan.score) for chunk in chunks)
    return row | {
        "score": rounded_score(means, scan.score),
        "score_std": round(spread, scan.score.decimals),
        **{name: round(value, scan.metrics.decimals) for name, value in means.items()},
    }


def pooled_row(rows: Sequence[Row], size: int, scan: ScanExperiment) -> Row:
    """Scored from the runs' stored means, which weigh equally only if both runs are full."""
    row = {name: sum(row[name] for row in rows) for name in ("decoded", *SKIPS)}
    if row["decoded"] < 2 * size:
        return row
    means = combine(rows)
    return row | {"score": rounded_score(means, scan.score), **means}


def require_location(
    root: Path, scan: ScanExperiment, volume: str, fault: Denied | Missing
) -> None:
    """A volume is blamed only while another one can be read: else it is the disk or server."""
    others = [name for name in scan.volumes if name != volume]
    if any(is_served(root, scan, others[at]) for at in pick(len(others), WITNESSES)):
        return
    if isinstance(fault, Denied):
        raise fault.failure
    if others:
        detail = (
            f"{fault}, and no other volume that was tried can be read either. Check "
            "`location` and `array`, and that the volumes are there; then `prereg retry`."
        )
        raise CellFailed(quoting("failed", str(volume), detail))


def is_served(root: Path, scan: ScanExperiment, name: str) -> bool:
    """A shard too: a server may give out metadata and keep the data back."""
    with open_source(root, scan, name) as source:
        try:
            volume = Volume(source)
            shards = balanced_order(volume.grid, scan.sampling.spread, scan.sampling.bases)
            return any(volume.index(shard).digest for shard in shards)
        except (Unreadable, Denied):
            return False
