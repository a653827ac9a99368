"""libtorch agrees with inference, the built-in kernels and the definitions on seeded random calls of every op.

GRAFT_SEED chooses other calls than the usual ones. These may lack an excuse, and need not use every one.
"""

import ast
import os
import re
import subprocess
import unittest
from typing import Any

import torch
from archives import program, slow
from calls import Call, bind
from declared import DTYPES
from excuse import Check, Ledger
from excuses import EXCUSES
from notation import call

CALLS_PER_OP = 20


def parsed_call(op: str, graph: str) -> Call:
    """The call in the text of a graph. Its tensors have dtypes and sizes, but no elements."""
    names: dict[str, Any] = dict(DTYPES)
    for name, dtype, sizes in re.findall(r"input %(\w+): (\w+)(\[[\d, ]*\])", graph):
        names[name] = torch.empty(ast.literal_eval(sizes), dtype=DTYPES[dtype], device="meta")

    def value(node: ast.expr) -> Any:
        match node:
            case ast.List():
                return [value(item) for item in node.elts]
            case ast.Name() if node.id in names:
                return names[node.id]
        try:
            return ast.literal_eval(node)
        except ValueError:
            return ast.unparse(node)

    written = re.search(rf"{re.escape(op)}(\(.*\));return", graph)[1]
    tree = ast.parse("op" + written.replace("%", "").replace("from=", "from_="), mode="eval").body
    return bind(op, call(*map(value, tree.args), **{named.arg: value(named.value) for named in tree.keywords}))


class SecondOpinion(unittest.TestCase):
    maxDiff = None

    @slow
    def test_libtorch_agrees(self) -> None:
        seed = os.environ.get("GRAFT_SEED", "0")
        command = [program("second_opinion"), seed, str(CALLS_PER_OP)]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        ledger = Ledger(Check.RANDOM_CALLS, EXCUSES)
        total, failures = 0, []
        for op, *findings, agreed in (line.split("\t") for line in lines):
            total += int(agreed)
            of_op = ledger.unexcused(Call(op, {}), ["no random call is judged"] if agreed == "0" else [])
            for finding in findings:
                complaint, _, graph = finding.rpartition(", for ")
                if not complaint or ledger.unexcused(parsed_call(op, graph), [complaint]):
                    of_op.append(finding)
            failures += [f"{op}: {finding}" for finding in of_op[:2]]
        print(f"\n{total} calls of {len(lines)} ops agree")
        self.assertEqual(failures + (ledger.stale() if seed == "0" else []), [])
        self.assertGreater(len(lines), 800)
