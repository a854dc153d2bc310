"""The registration's numbers, read straight from its YAML."""

from fractions import Fraction
from itertools import product

from ruamel.yaml import YAML


def read_settings(study):
    settings = {"data": {}, "experiments": {}, "questions": {}}
    for path in sorted(study.glob("prereg/v*.yaml")):
        document = YAML(typ="safe").load(path)
        for section, entries in settings.items():
            for name, entry in document.get(section, {}).items():
                entries[name] = entries.get(entry.get("like"), {}) | entry
    return settings


def arms_of(experiment):
    """Each arm with its seed, in the order written."""
    for entry in experiment["cells"]:
        lists = [value if isinstance(value, list) else [value] for value in entry.values()]
        yield from (dict(zip(entry, values, strict=True)) for values in product(*lists))


def exact(number):
    return Fraction(str(number))
