"""The version of this release."""

from importlib import import_module


def own_version() -> str:
    return import_module("prereg").__version__
