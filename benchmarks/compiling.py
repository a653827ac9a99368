"""Measures the time and memory that g++ takes for source files of rules."""

import statistics
import tempfile
from pathlib import Path

from processes import Usage, usage_of
from results import Results, Setup, table
from rule_sources import rule_source

COMPILER = ["g++", "-std=c++20", "-O2", f"-I{Path(__file__).resolve().parent.parent / 'include'}"]
#: Times are scaled to a machine that takes this long to include Hana.
HANA_SECONDS = 0.45
REPEAT_BELOW_SECONDS = 10


def compile_text(folder: Path, text: str, *flags: str) -> Usage:
    source = folder / "source.cpp"
    source.write_text(text, encoding="utf-8")
    return usage_of(*COMPILER, *flags, "-c", source, "-o", folder / "source.o")


def precompile(folder: Path) -> list[str]:
    """Returns the flags that use the header. It is removed, so that g++ cannot fall back on reading it."""
    header = folder / "precompiled.hpp"
    header.write_text("#include <graft/graft.hpp>\n", encoding="utf-8")
    usage_of(*COMPILER, "-x", "c++-header", header, "-o", f"{header}.gch")
    header.unlink()
    return ["-include", str(header), "-Werror=invalid-pch"]


def measure(setup: Setup) -> Results:
    few, many = (10, 30) if setup.quick else (100, 1000)
    rows: list[list[str | float]] = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def time_hana() -> list[float]:
            return [compile_text(folder, "#include <boost/hana.hpp>\n").cpu_seconds for _ in range(2)]

        def add_row(title: str, text: str, *flags: str) -> tuple[float, float]:
            """Returns the scaled seconds and the megabytes."""
            before = time_hana()
            usage = [compile_text(folder, text, *flags)]
            if usage[0].cpu_seconds < REPEAT_BELOW_SECONDS:
                usage = sorted(usage + [compile_text(folder, text, *flags) for _ in range(2)])
            seconds, megabytes = usage[len(usage) // 2].cpu_seconds, usage[len(usage) // 2].peak_megabytes
            hana = statistics.median(before + time_hana())
            scaled = seconds * HANA_SECONDS / hana
            rows.append([title, seconds, hana, scaled, megabytes])
            return scaled, megabytes

        few_seconds, _ = add_row(f"{few} rules", rule_source(few))
        many_seconds, many_megabytes = add_row(f"{many:,} rules", rule_source(many))
        flags = precompile(folder)
        for count in (few, many):
            add_row(f"{count:,} rules, precompiled header", rule_source(count), *flags)
        add_row(f"{few} rules, a `Context` of all ops and `rewrite`", rule_source(few, rewrites=True))
    heads = ["Source file", "Seconds", "Hana alone, s", "Scaled, s", "Peak memory, MB"]
    figures = {f"compile_{few}": few_seconds, f"compile_{many}": many_seconds, f"compile_memory_{many}": many_megabytes}
    return Results({"compile": table(heads, rows)}, figures)
