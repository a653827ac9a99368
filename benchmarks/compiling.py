"""Measures the time and memory that g++ takes for what users write."""

import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from processes import Usage, usage_of
from results import Results, Setup, table
from rule_sources import rule_source

ROOT = Path(__file__).resolve().parent.parent
COMPILER = ["g++", "-std=c++20", "-O2", f"-I{ROOT / 'include'}"]
#: What linking `graft::driver` adds to a source's flags.
WITH_LIBRARY = "-DGRAFT_COMPILED"
REPEATS = 3


@dataclass(frozen=True)
class Source:
    key: str
    title: str
    text: str
    flags: tuple[str, ...] = ()


def example(path: str, how: str, *flags: str) -> Source:
    return Source(Path(path).stem, f"`{path}`, {how}", (ROOT / path).read_text(encoding="utf-8"), flags)


def sources(rule_counts: tuple[int, int] = (100, 1000)) -> list[Source]:
    linked = ("docs/tutorial/my_opt.cpp", "docs/examples/backend.cpp", "docs/examples/tested_rule.cpp")
    return [
        *(
            Source(str(count), f"{count:,} rules, with `<graft/rules.hpp>`", rule_source(count))
            for count in rule_counts
        ),
        Source("umbrella", "`<graft/graft.hpp>` alone", "#include <graft/graft.hpp>\n"),
        *(example(path, "with the compiled library", WITH_LIBRARY) for path in linked),
        example("docs/examples/first_rule.cpp", "from headers alone"),
    ]


def compile_text(text: str, *flags: str) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "source.cpp"
        source.write_text(text, encoding="utf-8")
        return usage_of(*COMPILER, *flags, "-c", source, "-o", source.with_suffix(".o"))


def measure(setup: Setup) -> Results:
    def time_hana() -> list[float]:
        return [compile_text("#include <boost/hana.hpp>\n").cpu_seconds for _ in range(2)]

    rows: list[list[str | float]] = []
    figures: dict[str, float] = {}
    for source in sources((10, 30) if setup.quick else (100, 1000)):
        hana = time_hana()
        usage = []
        for _ in range(REPEATS):
            usage.append(compile_text(source.text, *source.flags))
            hana += time_hana()
        middle = sorted(usage)[REPEATS // 2]
        figures[f"compile_{source.key}"] = in_h = middle.cpu_seconds / statistics.median(hana)
        figures[f"compile_memory_{source.key}"] = middle.peak_megabytes
        rows.append([source.title, middle.cpu_seconds, in_h, middle.peak_megabytes])
    return Results({"compile": table(["Source file", "Seconds", "H", "Peak memory, MB"], rows)}, figures)
