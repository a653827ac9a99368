"""Writes the results into the manual."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from checks import Outcome
from recipes import Architecture


@dataclass(frozen=True)
class Result:
    library: str
    architecture: Architecture
    #: By form; a failed export is the only entry, under "export".
    outcomes: Mapping[str, Outcome]

    @property
    def failures(self) -> list[str]:
        return [f"{form}: {step}" for form, outcome in self.outcomes.items() for step in outcome.failures]


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (heads, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(heads), *lines[1:]])


def summary(results: Sequence[Result], versions: Mapping[str, str]) -> str:
    def counts(part: Sequence[Result]) -> list[str]:
        forms = [outcome for result in part for outcome in result.outcomes.values()]
        dynamic = sum(bool(result.architecture.other_sizes) for result in part)
        return [str(count) for count in (len(part), dynamic, len(forms), sum(not form.failures for form in forms))]

    rows = [[name, version, *counts([r for r in results if r.library == name])] for name, version in versions.items()]
    heads = ["Library", "Version", "Architectures", "Also dynamic", "Exports", "Exports that pass"]
    return table(heads, [*rows, ["All", "", *counts(results)]])


def row(result: Result) -> list[str]:
    def nodes(form: str) -> str:
        counts = result.outcomes.get(form, Outcome()).nodes
        return f"{counts[0]} → {counts[1]}" if counts else ""

    errors = [error for outcome in result.outcomes.values() for error in outcome.errors]
    ratios = [outcome.sqnr for outcome in result.outcomes.values() if outcome.sqnr is not None]
    unchecked = sorted({op for outcome in result.outcomes.values() for op in outcome.unchecked})
    verdict = f"**FAILS** {'; '.join(result.failures)}" if result.failures else "passes"
    return [
        result.architecture.name,
        result.library,
        nodes("static default"),
        nodes("static core"),
        ", ".join(result.architecture.other_sizes),
        f"{max(errors):.0e}" if errors else "",
        f"{min(ratios):.0f}" if ratios else "",
        verdict + "".join(f"; `{op}` is unchecked" for op in unchecked),
    ]


def record(results: Sequence[Result], versions: Mapping[str, str], path: Path) -> None:
    heads = ["Architecture", "Library", "Default", "Core ATen", "Dynamic", "Error", "SQNR", "Result"]
    tables = {"summary": summary(results, versions), "results": table(heads, [row(result) for result in results])}
    page = path.read_text(encoding="utf-8")
    for name, text in tables.items():
        found = re.fullmatch(rf"(.*<!-- {name} -->\n).*(<!-- /{name} -->.*)", page, re.DOTALL)
        if found is None:
            raise ValueError(f"{path} has no markers for the table {name}")
        page = f"{found[1]}\n{text}\n\n{found[2]}"
    path.write_text(page, encoding="utf-8")
