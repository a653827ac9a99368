"""Runs clang-tidy on the sources, and prints a finding once however many of them include its header.

Nearly all its time goes into the headers, so sources that can share a translation unit do.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

#: The folders whose sources are read together, with the flags of the first folder.
GROUPS = [
    [
        *(f"tests/{name}" for name in ["cli", "buffers", "chunk", "eval", "io", "mesh", "numerics", "passes"]),
        *(f"tests/{name}" for name in ["consumers", "fuzz", "properties", "pytorch"]),
        "tools/graft/parts",
        "tools/graft",
        "docs/examples",
    ],
    [f"tests/{name}" for name in ["graph", "ops", "rewrite", "types", "support"]],
]
# A finding runs from its first line to that of the next, and so takes in its notes.
START_OF_FINDING = re.compile(r"^(?=(?:\S.*:\d+:\d+: )?(?:error|warning): )", re.MULTILINE)
PROGRAM = re.compile(r"^int main\(|^#define DOCTEST_CONFIG_IMPLEMENT", re.MULTILINE)


def joined(sources: list[Path]) -> str:
    """The text of one source that holds them all, each program in a namespace of its own."""
    texts = {source: source.read_text(encoding="utf-8") for source in sources}
    lines = sorted({line for text in texts.values() for line in re.findall(r"^#include <.*>", text, re.MULTILINE)})
    for number, (source, text) in enumerate(texts.items()):
        local = re.findall(r'^#include "(.*)"', text, re.MULTILINE)
        lines += [f'#include "{(source.parent / name).resolve()}"' for name in local]
        include = f'#include "{source.resolve()}" // NOLINT(bugprone-suspicious-include)'
        lines += [f"namespace program_{number} {{", include, "}"] if PROGRAM.search(text) else [include]
    return "\n".join(lines) + "\n"


def flags_of(build: Path, folder: str) -> list[str]:
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    command = next(entry["command"] for entry in entries if Path(entry["file"]).parent == Path(folder).resolve())
    words = shlex.split(command)
    # From headers alone, so that the bodies of the entries are read too.
    return [word for word in words[1 : words.index("-o")] if word != "-DGRAFT_COMPILED"]


def plan(build: Path, sources: list[Path]) -> dict[str, list[str]]:
    """The arguments for each run of clang-tidy, by its label, the longest first."""
    runs = {}
    for number, folders in enumerate(GROUPS):
        members = [source for source in sources if source.parent.as_posix() in folders]
        if len(members) > 1:
            unit = build / f"joined_{number}.cpp"
            unit.write_text(joined(members), encoding="utf-8")
            # In a namespace, `main` no longer returns 0 by itself.
            runs[", ".join(folders)] = [str(unit), "--", *flags_of(build, folders[0]), "-Wno-return-type"]
            sources = [source for source in sources if source not in members]
    return runs | {str(source): ["-p", str(build), str(source)] for source in sources}


def tidy(arguments: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["clang-tidy-19", "--quiet", *arguments], capture_output=True, text=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("build", type=Path, help="the folder, below the sources' root, with compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    runs = plan(arguments.build, arguments.sources)
    seen: set[str] = set()
    failed = False
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for label, result in zip(runs, pool.map(tidy, runs.values()), strict=True):
            failed |= result.returncode != 0
            print("FAIL" if result.returncode else "ok  ", label, flush=True)
            if result.returncode and not result.stdout:
                print(result.stderr, end="", flush=True)
            for finding in START_OF_FINDING.split(result.stdout):
                first_line = finding.partition("\n")[0]
                if first_line not in seen:
                    seen.add(first_line)
                    print(finding, end="", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
