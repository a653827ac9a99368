"""An excuse covers only its cause, and a check finds those that it does not need."""

import re
import unittest
from dataclasses import replace

from calls import Call
from excuse import Check, Excuse, Ledger
from excuses import EXCUSES

#: What the checks say of a fault with an unknown cause.
VAGUE = [
    "result 0: Tensor-likes are not close!",
    "result 0: torch.float32[2]",
    "refused: no luck",
    "inference refuses: no luck",
    "left copy_: not all that shares or may share the storage which it writes can be followed",
    "left relu: it has no definition in Core ATen",
    "value 0 is 1 instead of 2",
    "decomposed, value 0 is 1 instead of 2",
    "type 0 is f32[1] instead of f32[2]",
    "takes it, but PyTorch says: no luck",
    "refuses it: `self` cannot be f32",
    "differs: ['f32'] instead of ['f64']",
]
NEGATIVE = Excuse("it is negative", Check.BUILTIN, "neg|abs", "wrong sign", lambda call: call.args["self"] < 0)


def neg(value: int) -> Call:
    return Call("aten.neg.default", {"self": value})


class Table(unittest.TestCase):
    def test_each_entry_has_a_test_of_the_call_or_names_its_cause(self) -> None:
        untested = [excuse for excuse in EXCUSES if excuse.when is None]
        self.assertEqual([e.reason for e in untested if any(re.match(e.complaint, text) for text in VAGUE)], [])

    def test_no_entry_takes_every_complaint(self) -> None:
        self.assertEqual([excuse.reason for excuse in EXCUSES if re.match(excuse.complaint, "crash in attempt 1")], [])


class Ledgers(unittest.TestCase):
    def test_the_check_the_op_the_complaint_and_the_cause_must_all_fit(self) -> None:
        ledger = Ledger(Check.BUILTIN, [NEGATIVE])
        self.assertEqual(ledger.unexcused(neg(-1), ["wrong sign", "wrong dtype"]), ["wrong dtype"])
        self.assertTrue(ledger.unexcused(neg(1), ["wrong sign"]))
        self.assertTrue(ledger.unexcused(replace(neg(-1), op="aten.negative.default"), ["wrong sign"]))
        self.assertTrue(Ledger(Check.DTYPES, [NEGATIVE]).unexcused(neg(-1), ["wrong sign"]))
        self.assertEqual(ledger.stale(), [])

    def test_an_entry_is_stale_if_its_ops_ran_without_it(self) -> None:
        ledger = Ledger(Check.BUILTIN, [NEGATIVE])
        ledger.unexcused(neg(-1), [])
        self.assertEqual(ledger.stale(["aten.relu.default"]), ["nothing needs the excuse for neg|abs: it is negative"])
        self.assertEqual(ledger.stale(["aten.abs.default"]), [])

    def test_an_entry_is_stale_if_an_earlier_one_does_its_work(self) -> None:
        ledger = Ledger(Check.BUILTIN, [NEGATIVE, replace(NEGATIVE, ops="neg")])
        ledger.unexcused(neg(-1), ["wrong sign"])
        self.assertEqual(ledger.stale(), ["nothing needs the excuse for neg: it is negative"])

    def test_an_entry_that_depends_on_the_processor_needs_a_call_with_its_cause(self) -> None:
        ledger = Ledger(Check.BUILTIN, [replace(NEGATIVE, depends_on_processor=True)])
        ledger.unexcused(neg(1), [])
        self.assertTrue(ledger.stale())
        ledger.unexcused(neg(-1), [])
        self.assertEqual(ledger.stale(), [])
