"""`prereg timestamp`: have an outside authority attest that a lock exists now."""

from argparse import Namespace

from ..guard.files import content_digest
from ..guard.layout import RESULTS
from ..guard.locks import Lock
from ..guard.recording import recording
from ..guard.timestamps import BadToken, address, public_url, request_token
from ..report.text import say
from ..spec.errors import BadInput, Refused
from .common import Opened, known, open_for_writing


def main(arguments: Namespace) -> int:
    url = address(arguments.authority)
    authority = public_url(url)
    with open_for_writing() as opened:
        lock = chosen_lock(opened, arguments.tag)
        try:
            token = request_token(url, dict(opened.study.git.blobs([lock.tag.id]))[lock.tag.id])
        except BadToken as error:
            raise BadInput(
                f"The reply of {authority} was not stored: {error}. Check the address, or try "
                "another authority."
            ) from error
        path = f"{RESULTS}/timestamps/{lock.name}-{content_digest(token)[:12]}.tsr"
        with recording(opened.study, opened.evidence, "timestamp") as recorder:
            files = recorder.keep({path: token})
            recorder.log("timestamp", stamped=lock.tag.id, authority=authority, files=files)
    say(f"On record: a timestamp of {lock.name} from {authority}, in {path}.")
    say("Check its signature with `prereg verify --root CERTIFICATE`, then commit results/.")
    return 0


def chosen_lock(opened: Opened, name: str | None) -> Lock:
    opened.refuse("timestamp")
    locks = {lock.name: lock for lock in opened.evidence.held}
    if not locks:
        raise Refused("Refusing to timestamp: no tag prereg-v1 locks the plan. Run `prereg lock`.")
    return locks[known(name, locks, "lock")] if name else opened.evidence.held[-1]
