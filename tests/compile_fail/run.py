"""Checks that the mistakes in a source file do not compile, and that the compiler names them briefly.

Usage: run.py SOURCE COMPILER [FLAG...]

SOURCE must compile as it is. It holds cases such as

    #ifdef UNBOUND_CAPTURE // error: unbound_capture "fuse" "bias"
    ...
    #endif

With that macro defined it must fail with at most 12 lines of diagnostics, and the message of the first error must hold
every word after `error:`, quotes included.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MAX_LINES = 12
# From version 14 on, g++ also quotes the source under each line of context. Those quotations are not counted.
QUOTED_CONTEXT = re.compile(r"((?:required from here|in 'constexpr' expansion of .*)\n)(?: +\d* \|.*\n)+")


def read_cases(source: Path) -> list[tuple[str, list[str]]]:
    """Returns each case's macro and expected words. Exits on a malformed case, which would otherwise go untested."""
    cases = []
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), start=1):
        if not re.match(r"\s*#\s*ifdef\b", line):
            continue
        case = re.search(r"ifdef\s+(\w+)\s*//\s*error:\s*(\S.*)", line)
        if not case:
            sys.exit(f"{source}:{number}: expected `#ifdef MACRO // error: WORD...`")
        cases.append((case[1], case[2].split()))
    if not cases:
        sys.exit(f"{source}: has no cases")
    return cases


def check_syntax(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*command, "-fsyntax-only", "-fdiagnostics-color=never"],
        capture_output=True,
        text=True,
        env={**os.environ, "LC_ALL": "C"},
    )


def precompiled(source: Path, compiler: list[str], folder: Path) -> list[str]:
    """The flags with which the compiler reads the includes of the source from a precompiled header."""
    header = folder / "includes.hpp"
    lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
    header.write_text("".join(line for line in lines if line.startswith("#include <")), encoding="utf-8")
    subprocess.run([*compiler, "-x", "c++-header", str(header), "-o", f"{header}.gch"], check=True)
    return ["-include", str(header)]


def complaint(result: subprocess.CompletedProcess[str], words: list[str]) -> str | None:
    """Says what is wrong with the compiler's answer to a case, if anything."""
    if result.returncode == 0:
        return "it compiles"
    # The location is left out, so that a file's name cannot stand in for a word.
    # Clang says why an expression is no constant in a note.
    error = re.search(
        r"\berror: (?:.* must be initialized by a constant expression\n(?:.*\n)*?.*note: )?(.*)", result.stderr
    )
    if not error:
        return "the compiler failed without an error message"
    if missing := [word for word in words if word not in error[1]]:
        return f"the first error lacks {' '.join(missing)}"
    if (lines := len(QUOTED_CONTEXT.sub(r"\1", result.stderr).splitlines())) > MAX_LINES:
        return f"{lines} lines of diagnostics, more than {MAX_LINES}"
    return None


def main(arguments: list[str]) -> int:
    if len(arguments) < 2:
        sys.exit(__doc__)
    source, *compiler = arguments
    cases = read_cases(Path(source))
    plain = check_syntax([*compiler, source])
    if plain.returncode != 0:
        sys.exit(f"FAIL {source} does not compile as it is\n{plain.stderr}")

    failed = False
    with tempfile.TemporaryDirectory() as folder:
        quick = precompiled(Path(source), compiler, Path(folder))
        for macro, words in cases:
            # The precompiled header lengthens the chain of includes in a message, so a failure is judged without it.
            for flags in (quick, []):
                result = check_syntax([*compiler, *flags, f"-D{macro}", source])
                if (problem := complaint(result, words)) is None:
                    break
            print(f"FAIL {macro}: {problem}\n{result.stderr}" if problem else f"ok   {macro}", flush=True)
            failed |= problem is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
