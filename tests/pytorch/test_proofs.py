"""The yardstick's identities are proved, wrong rules are not, and the stock rules have the manual's verdicts.

These need no PyTorch. They lie here for the optimised program. GRAFT_UPDATE=1 writes the manual's table anew.
"""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/proving-rules.md"
TABLE = re.compile(r"(?<=<!-- verdicts -->\n).*(?=<!-- /verdicts -->)", re.DOTALL)
QUICK = bool(os.environ.get("GRAFT_QUICK"))


def output_of(name, *arguments):
    command = [Path(os.environ["GRAFT_BUILD"], name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def yardstick(*arguments):
    fields = ("name", "change", "verdict", "scope", "reason")
    lines = output_of("prove_yardstick", *arguments).splitlines()
    return [dict(zip(fields, line.split("\t"), strict=True)) for line in lines]


class Yardstick(unittest.TestCase):
    def test_every_identity_is_proved(self):
        rules = yardstick("identities")
        self.assertEqual({int(rule["name"][1:3]) for rule in rules}, set(range(1, 45)))
        self.assertEqual([rule for rule in rules if rule["verdict"] != "proved"], [])

    def test_each_wrong_rule_is_refuted_unless_the_engine_stops_it(self):
        # The matcher takes the pieces of a split only in order, and the engine refuses a replacement of another shape.
        stopped = {"w02_cat_of_split", "w11", "w12", "w14", "w16"}
        rules = yardstick("wrong")
        self.assertEqual({int(rule["name"][1:3]) for rule in rules}, set(range(1, 17)))
        for rule in rules:
            is_stopped = rule["name"].startswith(tuple(stopped))
            self.assertIn(rule["verdict"], ("proved", "tested") if is_stopped else ("refuted",), rule)

    def test_no_changed_rule_that_holds_refutes_is_proved(self):
        every = 16 if QUICK else 1
        if QUICK:
            print("\nSKIPPED: all but a sixteenth of the changed rules; `tools/dev pytorch` takes all")
        rules = yardstick("changed", os.environ.get("GRAFT_QUARTER", 0), every)
        self.assertGreater(len(rules), 120 // every)
        self.assertEqual([rule for rule in rules if rule["verdict"] == "proved" or "has a proof" in rule["reason"]], [])
        self.assertGreater(sum(rule["verdict"] == "refuted" for rule in rules), len(rules) / 2)


def row(rule):
    untested = "it needs an example"
    detail = {"proved": rule["scope"], "untested": untested}.get(rule["verdict"], rule["reason"])
    return f"| `{rule['name']}` | {rule['verdict']} | {detail} |\n"


class Stock(unittest.TestCase):
    def test_no_proved_rule_falls_back_at_the_lowest_ranks(self):
        listed = re.findall(r"^\| `(\w+)` \| proved \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
        rules = json.loads(output_of("graft", "prove", "--json", "--rank", 2, "--rule", ",".join(listed)))["rules"]
        self.assertEqual({rule["name"]: rule["verdict"] for rule in rules}, dict.fromkeys(listed, "proved"))

    @unittest.skipIf(QUICK, "SKIPPED: slow; `tools/dev pytorch` runs it")
    def test_the_manual_lists_each_verdict_and_most_are_proofs(self):
        rules = json.loads(output_of("graft", "prove", "--json"))["rules"]
        proved = sum(rule["verdict"] == "proved" for rule in rules)
        self.assertGreaterEqual(proved, len(rules) / 2)
        table = f"\nOf the {len(rules)} rules, {proved} are proved.\n\n"
        table += "| Rule | Verdict | Scope or reason |\n|---|---|---|\n" + "".join(map(row, rules)) + "\n"
        if os.environ.get("GRAFT_UPDATE"):
            PAGE.write_text(TABLE.sub(lambda _: table, PAGE.read_text(encoding="utf-8")), encoding="utf-8")
        self.maxDiff = None
        self.assertEqual(TABLE.search(PAGE.read_text(encoding="utf-8"))[0], table)
