"""The notation of the table in excuses.py, and the ledger with which a check applies that table."""

import enum
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from calls import Call


class Check(enum.Flag):
    """The comparisons with PyTorch that take excuses."""

    # test_kernels.py
    BUILTIN = enum.auto()
    DECOMPOSED = enum.auto()
    SYMBOLIC = enum.auto()
    LIBTORCH = enum.auto()
    LIBTORCH_DECOMPOSED = enum.auto()
    # test_dtypes.py
    DTYPES = enum.auto()
    # test_second_opinion.py
    RANDOM_CALLS = enum.auto()
    # test_ops.py
    IN_PLACE = enum.auto()


def short_name(op: str) -> str:
    return op.removeprefix("aten.").removesuffix(".default")


@dataclass(frozen=True)
class Excuse:
    reason: str
    #: Each of these checks must need the excuse.
    checks: Check
    #: A regular expression for the whole of an op's short name.
    ops: str
    #: A regular expression for the start of what the check finds wrong.
    complaint: str
    #: Whether the call has the cause that `reason` states. Without this test, `complaint` must name the cause.
    when: Callable[[Call], object] | None = None
    #: The processor decides whether the difference shows, so the excuse is in use while some call has its cause.
    depends_on_processor: bool = False

    def is_for(self, op: str) -> bool:
        return re.fullmatch(self.ops, short_name(op)) is not None

    def has_cause(self, call: Call) -> bool:
        return self.when is None or bool(self.when(call))

    def covers(self, call: Call, complaint: str) -> bool:
        return self.is_for(call.op) and re.match(self.complaint, complaint) is not None and self.has_cause(call)


class Ledger:
    """The excuses of one check, and how often a run has needed each."""

    def __init__(self, check: Check, table: Iterable[Excuse]) -> None:
        self.uses = Counter({excuse: 0 for excuse in table if check in excuse.checks})

    def unexcused(self, call: Call, complaints: Iterable[str]) -> list[str]:
        """The complaints about the call that no excuse covers. Of several excuses, only the first is needed."""
        for excuse, count in self.uses.items():
            if excuse.depends_on_processor and not count and excuse.is_for(call.op) and excuse.has_cause(call):
                self.uses[excuse] = 1
        left = []
        for complaint in complaints:
            if excuse := next((excuse for excuse in self.uses if excuse.covers(call, complaint)), None):
                self.uses[excuse] += 1
            else:
                left.append(complaint)
        return left

    def stale(self, ops_left_out: Iterable[str] = ()) -> list[str]:
        """A failure for each excuse that was not needed, although the run took all of its ops."""
        left_out = list(ops_left_out)
        return [
            f"nothing needs the excuse for {excuse.ops}: {excuse.reason}"
            for excuse, count in self.uses.items()
            if not count and not any(map(excuse.is_for, left_out))
        ]
