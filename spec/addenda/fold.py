"""The plan as written so far: version 1, then each addendum's changes and additions."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..base import PLACEHOLDER, Location
from ..loading.inherit import like_of, resolved_entry
from ..loading.paths import BadPath, locate, put, spelling_hint, split_key, steps_of
from ..loading.tree import InvalidPlan, Mistake, Node, Position, dotted
from ..loading.validate import adapter, validated_entry
from ..plan.plan import FOLDED, meaning_path
from ..plan.questions import DEFAULT_ALPHA
from ..spelling import nearest
from .diff import agree, shown
from .meanings import is_long_form, separate_meanings, takes_meaning

PINS = "pins."


class Draft(NamedTuple):
    """The plan as a tree of unvalidated values. Immutable, so an earlier state can be kept."""

    root: Node = Node.of(
        {section: {} for section in FOLDED} | {"locks": [], "alpha": DEFAULT_ALPHA},
        Position("prereg"),
    )

    def entries(self, section: str) -> dict[str, Node]:
        return self.root.mapping[section].mapping

    def entry(self, section: str, name: str) -> Node:
        """An entry with all that it inherits."""
        return resolved_entry(section, name, self.entries(section))

    def resolved(self, location: Location) -> Node:
        """The whole tree, with the entry that the location is in resolved."""
        if location[0] not in FOLDED or not self.root.at(location[:2]):
            return self.root
        return put(self.root, location[:2], self.entry(*map(str, location[:2])))

    def locate(self, path: str) -> Location:
        section, *steps = steps_of(path)
        if section not in self.root.mapping:
            starts = [*self.root.mapping, "pins"]
            hint = nearest(section, starts)
            raise BadPath(f"A path starts with one of {', '.join(starts)}.{hint}")
        if section not in FOLDED:
            return locate(steps, self.root.mapping[section], (section,))
        if not steps:
            raise BadPath(f"Name one entry: `{section}.<name>`.")
        name, _ = split_key(steps, self.root.mapping[section])
        tree = self.resolved((section, name))
        if steps[-1] == "value":
            # Without its meaning, `{value: x, meaning: ...}` is the single value x.
            owner = locate([section, *steps[:-1]], tree)
            node = tree.at(owner)
            if takes_meaning(owner) and node and not node.mapping:
                return owner
        return locate([section, *steps], tree)

    def owner_of_meaning(self, path: str) -> Location | None:
        """Find the constant or estimate whose meaning the path names, if it names one."""
        above, _, key = path.rpartition(".")
        if key != "meaning" or "." not in above:
            return None
        owner = self.locate(above)
        if not takes_meaning(owner):
            return None
        if self.written(owner) is None:
            hint = spelling_hint(owner, self.resolved(owner))
            raise BadPath(f"Nothing is registered at `{dotted(owner)}`.{hint}")
        return owner

    def written(self, location: Location) -> Any:
        return node.value if (node := self.resolved(location).at(location)) else None

    def in_force(self, location: Location) -> Any:
        """The value at a location, with defaults filled in if its entry is valid."""
        if len(location) < 2 or location[0] == "locks" or not self.root.at(location[:2]):
            return self.written(location)
        section, name = map(str, location[:2])
        try:
            entry = validated_entry(section, name, self.entry(section, name))
        except InvalidPlan:
            return self.written(location)
        whole = adapter(type(entry)).dump_python(entry, mode="json", by_alias=True)
        node = Node.of(whole, self.root.place).at(location[2:])
        return node.value if node else self.written(location)

    def has(self, location: Location, value: Any) -> bool:
        return agree(self.written(location), value) or agree(self.in_force(location), value)

    def with_value(self, location: Location, value: Node) -> Draft:
        """A copy with the value at that location. A null removes the key."""
        value = Node(value.content, value.place)  # its key is `to`, which says nothing of it
        root, new = self.root, None if value.content is None else value
        if len(location) > 2 and not root.at(location[:2]):
            hint = spelling_hint(location, root)
            raise BadPath(f"There is no {location[1]!r} under `{location[0]}`.{hint}")
        if key := self.inheritable(location):
            # An inherited key becomes the entry's own before it is altered; a null masks it.
            if inherited := self.resolved(location).at(key):
                root = put(root, key, inherited)
            new = value if location == key else new
        if location == ("locks",):
            new = new or value.holding([])
        if location == ("alpha",):
            new = new or Node(DEFAULT_ALPHA, value.place)
        return Draft(put(root, location, new))

    def inheritable(self, location: Location) -> Location | None:
        """The whole key around the location, in an entry or part that inherits keys."""
        if location[0] == "questions":
            return location[:5] if len(location) > 4 and location[2] == "parts" else None
        entry = self.root.at(location[:2])
        return location[:3] if len(location) > 2 and entry and like_of(entry) else None

    def with_entries(self, section: str, entries: dict[str, Node]) -> Draft:
        old = self.root.mapping[section]
        return Draft(put(self.root, (section,), old.holding(old.mapping | entries)))


class AppliedChange(NamedTuple):
    """A change that was made, and the plan just before it."""

    location: Location
    before: Draft


class Folding:
    def __init__(self) -> None:
        self.draft = Draft()
        self.steps: list[AppliedChange] = []
        self.mistakes: list[Mistake] = []
        self.meanings: dict[Location, str | None] = {}

    def meanings_by_path(self) -> dict[str, str]:
        return {meaning_path(*owner): text for owner, text in self.meanings.items() if text}

    def take_meanings(self, node: Node, location: Location) -> Node:
        """Keep the meanings that are written in a value, and give the value without them."""
        separated = separate_meanings(node, location)
        self.meanings |= separated.meanings
        self.mistakes += separated.mistakes
        return separated.bare

    def opened_for(self, path: str) -> Draft:
        """Give an estimate that was written with a meaning its keys back, if the path sets one."""
        for owner in self.meanings:
            key = path.removeprefix(f"{dotted(owner)}.")
            if owner[0] == "constants" or key in (path, "value", "meaning"):
                continue
            expression = self.draft.resolved(owner).at(owner)
            if expression and not expression.mapping:
                return self.draft.with_value(owner, expression.holding({"value": expression}))
        return self.draft

    def drop_orphaned_meanings(self) -> None:
        for owner in list(self.meanings):
            if self.draft.written(owner) is None:
                del self.meanings[owner]

    def fold(self, version: int, file: Node) -> None:
        changes = file.child("changes")
        if changes and changes.items and version == 1:
            self.note(changes.start, "Version 1 has nothing to change. Edit the values themselves.")
        elif changes:
            for index, change in enumerate(changes.items):
                self.change(change, ("changes", index))
        for section in FOLDED:
            self.add(version, section, file.child(section))
        self.add_locks(file.child("locks"))
        self.set_alpha(version, file.child("alpha"))

    def set_alpha(self, version: int, alpha: Node | None) -> None:
        if alpha is None or alpha.content is None:
            return
        if version == 1:
            self.draft = self.draft.with_value(("alpha",), alpha)
            return
        in_force = shown(self.draft.written(("alpha",)))
        message = (
            "This would change the level of every question. Set it on one question, or add to "
            f"`changes`: {{path: alpha, from: {in_force}, to: {shown(alpha.value)}, reason: ...}}"
        )
        self.note(alpha.start, message, ("alpha",))

    def note(self, place: Position, message: str, location: Location = ()) -> None:
        self.mistakes.append(Mistake(place, message, location))

    def change(self, change: Node, at: Location) -> None:
        path, old, new = (change.child(key) for key in ("path", "from", "to"))
        if not (path and old and new and isinstance(path.content, str)):
            return  # the file's own validation reports it
        if path.content.startswith(PINS):
            return
        before = self.opened_for(path.content)
        try:
            owner = before.owner_of_meaning(path.content)
            if owner:
                self.reword(owner, old, new, at)
                return
            location = before.locate(path.content)
            was = separate_meanings(old, location).bare.value
            if not before.has(location, was) and not before.has(location, old.value):
                if (present := before.in_force(location)) is None:
                    hint = spelling_hint(location, before.resolved(location))
                    raise BadPath(f"Nothing is registered at `{dotted(location)}`.{hint}")
                message = f"The value in force is {shown(present)}, not {shown(old.value)}."
                self.note(old.place, message, (*at, "from"))
            bare = self.take_meanings(new, location)
            is_only_worded = new.child("meaning") and is_long_form(was, bare.value)
            if not is_only_worded:
                self.draft = before.with_value(location, bare)
            self.drop_orphaned_meanings()
            self.steps.append(AppliedChange(location, before))
        except BadPath as error:
            self.note(path.place, str(error), (*at, "path"))

    def reword(self, owner: Location, old: Node, new: Node, at: Location) -> None:
        present = self.meanings.get(owner)
        if old.value != present:
            message = f"The value in force is {shown(present)}, not {shown(old.value)}."
            self.note(old.place, message, (*at, "from"))
        if isinstance(new.content, str | None):
            self.meanings[owner] = new.content
        else:
            self.note(new.place, "A meaning is text. Put it in quotes.", (*at, "to"))

    def override(self, path: str, value: Any) -> None:
        place = Position(f"setting {path}")
        self.draft = self.opened_for(path)
        try:
            location = self.draft.locate(path)
            # A new constant is read by nothing, so the run would ignore a misspelt one.
            if location[0] == "constants" and not self.draft.root.at(location):
                hint = spelling_hint(location, self.draft.root)
                raise BadPath(f"There is no such constant.{hint}")
            bare = self.take_meanings(Node.of(value, place), location)
            self.draft = self.draft.with_value(location, bare)
            self.drop_orphaned_meanings()
        except BadPath as error:
            self.note(place, str(error))

    def add(self, version: int, section: str, added: Node | None) -> None:
        if added is None or added.content is None:
            return
        if not isinstance(added.content, dict):
            message = "Expected names, each followed by `:` and its value."
            self.note(added.place, message, (section,))
        known, new = self.draft.entries(section), {}
        for name, entry in added.mapping.items():
            if name not in known:
                new[name] = self.take_meanings(entry, (section, name))
            elif section == "questions" and known[name].child("defined_in"):
                # While its skeleton is being filled in, the question stays announced.
                if not any(PLACEHOLDER.match(str(leaf.value)) for _, leaf in entry.walk()):
                    bare = self.take_meanings(entry, (section, name))
                    new[name] = self.defined(version, name, known[name], bare)
            else:
                message = f"It is registered at {known[name].start}. Alter it under `changes`."
                self.note(entry.start, message, (section, name))
        self.draft = self.draft.with_entries(section, new)
        for name, entry in new.items():
            due = entry.child("defined_in") if section == "questions" else None
            if due and type(due.content) is int and due.content <= version:
                message = f"It must name a later addendum: {version + 1} or above."
                self.note(due.place, message, (section, name, "defined_in"))

    def defined(self, version: int, name: str, announced: Node, entry: Node) -> Node:
        """The announced question, filled in. What the announcement said stays."""
        kept = dict(announced.mapping)
        if (due := kept.pop("defined_in").value) != version:
            message = (
                f"It was announced for version {due}. To define it here, add to `changes`: "
                f"{{path: questions.{name}.defined_in, from: {due}, to: {version}, reason: ...}}"
            )
            self.note(entry.start, message, ("questions", name))
        own = {
            key: node
            for key, node in entry.mapping.items()
            if (key, node.content) != ("defined_in", version)
        }
        for key in kept.keys() & own.keys():
            if not agree(kept[key].value, own[key].value):
                message = f"It differs from {kept[key].place}. Leave it out, or use `changes`."
                self.note(own[key].place, message, ("questions", name, key))
        return entry.holding(kept | own) if entry.mapping else entry

    def add_locks(self, added: Node | None) -> None:
        if added is None or added.content is None:
            return
        if not isinstance(added.content, list):
            self.note(added.place, "Expected a list of paths, in [brackets].", ("locks",))
        locks = added.holding(self.draft.root.mapping["locks"].items + added.items)
        self.draft = Draft(put(self.draft.root, ("locks",), locks))
