"""Checks with clang that every header compiles alone.

Usage: headers_alone.py JOBS COMMAND..., where COMMAND is clang with the flags for graft's headers. Their paths, such
as graft/op/op.hpp, come on standard input.

To spare parsing the same text hundreds of times, a header is compiled on top of the precompiled form of a large header
that it includes anyway. That gives it no declaration that it would not have alone.
"""

import functools
import re
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
#: What parsing a header of another library is taken to cost, in bytes of graft's own.
FOREIGN_COST = 10_000


@functools.cache
def closure(header: str) -> frozenset[str]:
    """The header, and all that it includes of graft and directly of others."""
    if not header.startswith("graft/"):
        return frozenset([header])
    # The machinery of an entry is left out under GRAFT_COMPILED.
    text = (INCLUDE / header).read_text(encoding="utf-8").partition("#ifndef GRAFT_COMPILED")[0]
    named = re.findall(r"^#include <(.+)>", text, re.MULTILINE)
    return frozenset([header]).union(*map(closure, named))


@functools.cache
def cost(header: str) -> int:
    return sum((INCLUDE / one).stat().st_size if one.startswith("graft/") else FOREIGN_COST for one in closure(header))


def choose_bases(headers: list[str]) -> dict[str, str]:
    """For some headers, the one to precompile for them. A base has none itself: clang crashes on chains of them."""
    users = {base: [header for header in headers if base in closure(header) and header != base] for base in headers}
    bases: dict[str, str] = {}
    chosen: set[str] = set()

    def spared(header: str) -> int:
        return cost(bases[header]) if header in bases else 0

    def gain(base: str) -> int:
        gains = [max(cost(base) - spared(header), 0) for header in users[base] if header not in chosen]
        return sum(gains) - spared(base) - cost(base)

    while gain(best := max(headers, key=gain)) > 0:
        chosen.add(best)
        bases.pop(best, None)
        bases |= {header: best for header in users[best] if header not in chosen and cost(best) > spared(header)}
    return bases


def main(arguments: list[str]) -> int:
    if len(arguments) < 2:
        sys.exit(__doc__)
    jobs, *command = arguments
    headers = sorted(sys.stdin.read().split(), key=cost)
    if not headers:
        sys.exit("no headers were given")
    bases = choose_bases(headers)
    checks: dict[str, Future[bool]] = {}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(int(jobs)) as pool:

        def file_for(header: str, suffix: str) -> Path:
            return Path(folder, header.replace("/", "-") + suffix)

        def check(header: str) -> bool:
            source, base = file_for(header, ".h"), bases.get(header)
            source.write_text(f"#include <{header}>\n", encoding="utf-8")
            flags: list[str | Path] = ["-include-pch", file_for(base, ".pch")] if base and checks[base].result() else []
            if header in bases.values():
                flags += ["-fpch-instantiate-templates", "-x", "c++-header", "-o", file_for(header, ".pch")]
            else:
                flags += ["-fsyntax-only", "-x", "c++"]
            done = subprocess.run([*command, *flags, source], capture_output=True, text=True, check=False)
            if done.returncode != 0:
                print(f"FAIL {header}\n{done.stderr}", flush=True)
            return done.returncode == 0

        # A base costs less than what is built on it, and so is started first.
        for header in headers:
            checks[header] = pool.submit(check, header)
        failed = [header for header in headers if not checks[header].result()]
    print(f"{len(headers) - len(failed)} of {len(headers)} headers compile alone")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
