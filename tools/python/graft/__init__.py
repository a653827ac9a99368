"""graft's passes, checks and comparisons on PyTorch's graphs, and a back end for `torch.compile`."""

from pathlib import Path

from graft import reports
from graft._errors import Error
from graft._inputs import Inputs
from graft._native import (
    Pass,
    __version__,
    backend,
    check,
    chunk,
    command,
    compare,
    explain,
    layout,
    opt,
    opt_report,
    partition,
    passes,
    place,
    plan,
    prove,
    run,
    to_dot,
    to_text,
)

__all__ = [
    "Error",
    "Inputs",
    "Pass",
    "__version__",
    "backend",
    "check",
    "chunk",
    "cmake_prefix",
    "command",
    "compare",
    "explain",
    "layout",
    "opt",
    "opt_report",
    "partition",
    "passes",
    "place",
    "plan",
    "prove",
    "reports",
    "run",
    "to_dot",
    "to_text",
]

#: The headers and libraries for a module of your own, as a folder for CMAKE_PREFIX_PATH.
cmake_prefix = str(Path(__file__).parent / "prefix")

#: What `torch.compile(backend="graft")` finds.
_default_backend = backend()
