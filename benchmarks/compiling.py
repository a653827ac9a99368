"""Measures the time and memory that g++ takes for what users write."""

import statistics
import tempfile
from pathlib import Path

from processes import Usage, usage_of
from results import Results, Setup, table
from rule_sources import rule_source

ROOT = Path(__file__).resolve().parent.parent
COMPILER = ["g++", "-std=c++20", "-O2", f"-I{ROOT / 'include'}"]
#: What linking `graft::driver` adds to a source's flags.
WITH_LIBRARY = "-DGRAFT_COMPILED"
REPEAT_BELOW_SECONDS = 10


def compile_text(folder: Path, text: str, *flags: str) -> Usage:
    source = folder / "source.cpp"
    source.write_text(text, encoding="utf-8")
    return usage_of(*COMPILER, *flags, "-c", source, "-o", folder / "source.o")


def measure(setup: Setup) -> Results:
    few, many = (10, 30) if setup.quick else (100, 1000)
    rows: list[list[str | float]] = []
    figures: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def time_hana() -> list[float]:
            return [compile_text(folder, "#include <boost/hana.hpp>\n").cpu_seconds for _ in range(2)]

        def add_row(key: str, title: str, text: str, *flags: str) -> None:
            before = time_hana()
            usage = [compile_text(folder, text, *flags)]
            if usage[0].cpu_seconds < REPEAT_BELOW_SECONDS:
                usage = sorted(usage + [compile_text(folder, text, *flags) for _ in range(2)])
            middle = usage[len(usage) // 2]
            figures[f"compile_{key}"] = middle.cpu_seconds / statistics.median(before + time_hana())
            figures[f"compile_memory_{key}"] = middle.peak_megabytes
            rows.append([title, middle.cpu_seconds, figures[f"compile_{key}"], middle.peak_megabytes])

        def add_example(path: str, how: str, *flags: str) -> None:
            add_row(Path(path).stem, f"`{path}`, {how}", (ROOT / path).read_text(encoding="utf-8"), *flags)

        for count in (few, many):
            add_row(str(count), f"{count:,} rules, with `<graft/rules.hpp>`", rule_source(count))
        add_row("umbrella", "`<graft/graft.hpp>` alone", "#include <graft/graft.hpp>\n")
        for path in ("docs/tutorial/my_opt.cpp", "docs/examples/backend.cpp", "docs/examples/tested_rule.cpp"):
            add_example(path, "with the compiled library", WITH_LIBRARY)
        add_example("docs/examples/first_rule.cpp", "from headers alone")
    return Results({"compile": table(["Source file", "Seconds", "H", "Peak memory, MB"], rows)}, figures)
