"""What the study's own functions have answered. Like a complete cell, an answer is drawn once."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...guard.files import content_digest
from ...guard.ledger.events import Drew, Event, of_type
from ...guard.ledger.publish import Archive
from ...guard.recording import Recorder
from ...spec.layout import in_private


class OwnAnswer(NamedTuple):
    call: str  # the digest of the function's file, its name and its arguments
    pins: dict[str, str]  # a digest for each other path that it could read
    reply: dict[str, Any]


@dataclass
class OwnAnswers:
    """Those on record, and those that this command has drawn. All questions share them."""

    takes_record: bool = True
    known: dict[str, list[OwnAnswer]] = field(default_factory=dict)  # by call
    files: dict[str, list[OwnAnswer]] = field(default_factory=dict)  # that were read, by path
    used: list[OwnAnswer] = field(default_factory=list)  # for the result that is being made
    is_private: bool = False  # whether any of those is about private data

    def read(self, archive: Archive, events: Sequence[Event]) -> None:
        if not self.takes_record:
            return
        wanted = {}
        for event in of_type(events, Drew):
            wanted |= {path: d for path, d in event.files.items() if path not in self.files}
        found = archive.find(wanted)
        for path in wanted:  # in the ledger's order, so that the first answer counts
            stored = json.loads(found.get(path, b"[]"))
            self.files[path] = [OwnAnswer(**entry) for entry in stored]
            for answer in self.files[path]:
                self.known.setdefault(answer.call, []).append(answer)

    def begin(self) -> None:
        self.used, self.is_private = [], False

    def unrecorded(self) -> list[OwnAnswer]:
        recorded = {id(answer) for answers in self.files.values() for answer in answers}
        return list({id(each): each for each in self.used if id(each) not in recorded}.values())

    def record(self, recorder: Recorder, folder: str) -> None:
        answers = self.unrecorded()
        if not answers:
            return
        libraries = {}
        for answer in answers:
            libraries |= answer.reply.pop("libraries", {})
        lines = ",\n".join(json.dumps(answer._asdict()) for answer in answers)
        content = f"[\n{lines}\n]\n".encode()
        path = f"{folder}/answers-{content_digest(content)[-12:]}.json"
        path = in_private(path) if self.is_private else path
        recorder.log(Drew(folder=folder, files=recorder.keep({path: content}), libraries=libraries))
        self.files[path] = answers


@dataclass
class QuestionMemory:
    """The answers that hold for one question: those whose files have not changed since."""

    answers: OwnAnswers
    pins: Mapping[str, str]  # of the whole plan
    paths: Sequence[str]  # that the question's functions can read
    is_private: bool

    def recall(self, call: str) -> dict[str, Any] | None:
        for answer in self.answers.known.get(call, []):
            if answer.pins.items() <= self.pins.items():
                self._use(answer)
                return answer.reply
        return None

    def keep(self, call: str, reply: dict[str, Any]) -> None:
        answer = OwnAnswer(call, {path: self.pins[path] for path in self.paths}, reply)
        self.answers.known.setdefault(call, []).append(answer)
        self._use(answer)

    def _use(self, answer: OwnAnswer) -> None:
        self.answers.used.append(answer)
        self.answers.is_private |= self.is_private
