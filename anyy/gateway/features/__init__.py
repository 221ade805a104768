"""What the gateway offers. It loads every module here.

A module adds RPC methods with `methods.method`. It may also define `prepare(gateway)`, which adds
tools before any session is recovered, and `running(gateway)`, an async context manager that is
entered once the actors run.
"""

import importlib
import pkgutil
from types import ModuleType


def load() -> list[ModuleType]:
    found = pkgutil.iter_modules(__path__, f"{__name__}.")
    return [importlib.import_module(module.name) for module in found]
