"""Runs every op that graft declares on the calls in samples_*.py and on variants of them, and compares with PyTorch.

GRAFT_BUILD names the folder that holds `run_calls`. GRAFT_OPS, a regular expression, limits the ops that are run.
"""

import os
import re
import unittest
from collections.abc import Callable, Iterable

import torch
from archives import slow
from calls import REFUSALS, Call, calls_by_op
from check_values import check_call, variants
from exceptions import is_left_by_decompose, is_unspecified


def setUpModule() -> None:
    torch.set_num_threads(1)


def is_plain(call: Call) -> bool:
    return all(tensor.is_contiguous() and tensor.storage_offset() == 0 for tensor in call.operands())


class EverySample(unittest.TestCase):
    def check(self, check: Callable[[Call], object], calls_of: Callable[[Call], Iterable[Call]] = variants) -> None:
        """Reports all failures together, at most two for an op."""
        wanted = re.compile(os.environ.get("GRAFT_OPS", ""))
        failures = []
        for op, samples in calls_by_op().items():
            of_op = []
            for sample in [c for c in samples if c.legal and not c.has_subgraphs and wanted.search(op)]:
                for call in calls_of(sample):
                    try:
                        if len(of_op) < 2 and not is_unspecified(call):
                            check(call)
                    except (*REFUSALS, AttributeError) as error:
                        of_op.append(f"{call}: {' '.join(str(error).split())[:300]}")
            failures += of_op
        if failures:
            self.fail("\n".join([f"{len(failures)} calls", *failures]))

    def check_decomposed(self, call: Call, **options: object) -> None:
        notes = check_call(call, decomposed=True, **options)
        unexpected = [note for note in notes if not is_left_by_decompose(note, symbolic="symbolic" in options)]
        assert not unexpected or not is_plain(call), "; ".join(unexpected)

    def test_builtin(self) -> None:
        self.check(check_call)

    def test_decomposed(self) -> None:
        self.check(self.check_decomposed)

    @slow
    def test_decomposed_with_symbolic_sizes(self) -> None:
        def inferable(call: Call) -> list[Call]:
            return [call] if is_plain(call) and call.describe(symbolic=True).error is None else []

        self.check(lambda call: self.check_decomposed(call, symbolic=True), inferable)

    @slow
    def test_libtorch(self) -> None:
        self.check(lambda call: check_call(call, backend="libtorch"), lambda call: [call])

    @slow
    def test_libtorch_takes_the_definitions(self) -> None:
        self.check(lambda call: check_call(call, backend="libtorch", decomposed=True), lambda call: [call])
