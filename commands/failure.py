"""The one place where an exception becomes a message."""

import os
import sys
import tempfile
import traceback

from ..report.text import print_json, warn
from ..spec.errors import BadInput, PreregError


def explain(error: Exception, *, as_json: bool) -> int | None:
    """Print the error and give its exit code, or None if it is a bug of ours."""
    if isinstance(error, BrokenPipeError):
        # The reader has gone, as `head` does. Python would complain again when it flushes stdout.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BadInput.exit_code
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        error = BadInput(f"{where}{error.strerror or error}. Mend that and repeat the command.")
    if not isinstance(error, PreregError):
        # Its message may quote data that nobody has looked at.
        kind = type(error).__name__
        with tempfile.NamedTemporaryFile("w", prefix="prereg-", suffix=".log", delete=False) as log:
            traceback.print_tb(error.__traceback__, file=log)
            print(kind, file=log)
        warn(f"prereg: internal error: {kind}\nPlease report it, with the log {log.name}")
        return None
    warn(f"prereg: {error}")
    if as_json:
        print_json({"error": str(error), "exit_code": error.exit_code})
    return error.exit_code
