"""The errors that a user is meant to read, each with its exit code."""


class PreregError(Exception):
    """Says where, what is wrong, and what to do next."""

    exit_code = 2


class Refused(PreregError):
    """The study is off its plan, or the request would take it off."""

    exit_code = 1


class BadInput(PreregError):
    """Bad usage, registration or data."""

    def within(self, entry: str) -> str:
        """Word it for a reader who has just been given the path of this entry."""
        return str(self)


class BadEntry(BadInput):
    """A fault of one entry of the plan, such as `questions.RQ1`, that shows on its rows."""

    def __init__(self, entry: str, message: str) -> None:
        super().__init__(entry, message)
        self.entry, self.message = entry, message

    def __str__(self) -> str:
        return f"{self.entry}: {self.message}"

    def within(self, entry: str) -> str:
        return self.message if entry == self.entry else str(self)


class NotRows(BadInput):
    """A table starts or ends with so many lines that look like units or totals."""

    def __init__(self, message: str, lines: int = 1) -> None:
        super().__init__(message)
        self.lines = lines


class WrongSize(BadInput):
    """Late data have another number of rows than the plan registers."""


class CannotVerify(PreregError):
    """History or tags are missing, so the study can be neither passed nor accused."""

    exit_code = 3


class Incomplete(PreregError):
    """Cells failed or are missing."""

    exit_code = 4
