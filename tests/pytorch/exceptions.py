"""Where graft need not agree with PyTorch, gathered from the `exceptions_*.py` modules. Each may fill three dicts:

    UNSPECIFIED      {reason: (ops, test of the call)}   PyTorch does not promise a result, or gives a wrong one
    LEFT             {reason: ops}                       `decompose` leaves them
    LEFT_IF_SYMBOLIC {reason: ops}                       likewise, for some symbolic sizes

`ops` is a regular expression for the whole name, without `aten.` and `.default`.
"""

import functools
import importlib
import re
from pathlib import Path
from typing import Any

from calls import Call


@functools.cache
def _entries(table: str) -> list[Any]:
    modules = [importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob("exceptions_*.py"))]
    return [entry for module in modules for entry in getattr(module, table, {}).values()]


def _is_among(op: str, ops: str) -> bool:
    return re.fullmatch(ops, op.removeprefix("aten.").removesuffix(".default")) is not None


def is_unspecified(call: Call) -> bool:
    return any(_is_among(call.op, ops) and applies(call) for ops, applies in _entries("UNSPECIFIED"))


def is_left_by_decompose(note: str, symbolic: bool) -> bool:
    """For a note such as `left 1 of aten.erfinv.default: ...`."""
    op = note.split()[3].removesuffix(":")
    return any(_is_among(op, ops) for ops in _entries("LEFT") + (_entries("LEFT_IF_SYMBOLIC") if symbolic else []))
