"""Whether a fault is one volume's, or that of the disk or server that holds them all."""

from pathlib import Path

from ....spec.kinds.scan import ScanExperiment
from ...execution.work import CellFailed
from .lattice import balanced_order, pick
from .sources import Denied, open_source
from .volume import Missing, Unreadable, Volume

WITNESSES = 16  # other volumes to try, spread over the list


def require_location(
    root: Path, scan: ScanExperiment, volume: str, fault: Denied | Missing
) -> None:
    """A volume is blamed only while another one can be read."""
    others = [name for name in scan.volumes if name != volume]
    if any(is_served(root, scan, others[at]) for at in pick(len(others), WITNESSES)):
        return
    if isinstance(fault, Denied):
        raise fault.failure
    if others:
        raise CellFailed(
            f"{volume}: {fault}, and no other volume that was tried can be read either. Check "
            "`location` and `array`, and that the volumes are there; then `prereg retry`."
        )


def is_served(root: Path, scan: ScanExperiment, name: str) -> bool:
    """A shard too: a server may give out metadata and keep the data back."""
    with open_source(root, scan, name) as source:
        try:
            volume = Volume(source)
            shards = balanced_order(volume.grid, scan.sampling.spread, scan.sampling.bases)
            return any(volume.index(shard).digest for shard in shards)
        except (Unreadable, Denied):
            return False
