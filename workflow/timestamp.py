"""Having an outside authority attest that a lock exists now."""

from ..guard.files import content_digest
from ..guard.ledger.events import Timestamped
from ..guard.locks.reading import Lock
from ..guard.locks.timestamps import BadToken, address, public_url, request_token
from ..guard.recording import recording
from ..guard.study import Study
from ..spec.errors import BadInput, Refused
from ..spec.layout import RESULTS
from .checkout import Checkout, known, open_for_writing


def timestamp(study: Study, tag: str | None, authority: str) -> tuple[str, Timestamped]:
    """Gives the name of the tag, and the event."""
    url = address(authority)
    authority = public_url(url)
    with open_for_writing(study) as checkout:
        lock = chosen_lock(checkout, tag)
        try:
            token = request_token(url, dict(study.git.blobs([lock.tag.id]))[lock.tag.id])
        except BadToken as error:
            raise BadInput(
                f"The reply of {authority} was not stored: {error}. Check the address, or try "
                "another authority."
            ) from error
        path = f"{RESULTS}/timestamps/{lock.name}-{content_digest(token)[:12]}.tsr"
        with recording(study, checkout.evidence, "timestamp") as recorder:
            files = recorder.keep({path: token})
            recorder.log(
                event := Timestamped(stamped=lock.tag.id, authority=authority, files=files)
            )
    return lock.name, event


def chosen_lock(checkout: Checkout, name: str | None) -> Lock:
    checkout.refuse("timestamp")
    locks = {lock.name: lock for lock in checkout.evidence.in_force}
    if not locks:
        raise Refused("Refusing to timestamp: no tag prereg-v1 locks the plan. Run `prereg lock`.")
    return locks[known(name, locks, "lock")] if name else checkout.evidence.in_force[-1]
