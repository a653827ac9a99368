"""Checks that the mistakes in a source file do not compile, and that the compiler names them briefly.

Usage: run.py SOURCE COMPILER [FLAG...]

The flag --includes-of=COMPILE_COMMANDS stands for the include folders with which that build compiles the tests.

SOURCE must compile as it is. It holds cases outside any braces, such as

    #ifdef UNBOUND_CAPTURE // error: unbound_capture "fuse" "bias"
    ...
    #endif

With that macro defined it must fail with at most 12 lines of diagnostics, and the message of the first error must hold
every word after `error:`, quotes included. The use of something deprecated counts as an error.

All that lies outside the cases is compiled once, and each case after it.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

MAX_LINES = 12
DEPRECATION = "-Werror=deprecated-declarations"
CASE = re.compile(r"^#ifdef\b.*?^#endif$", re.MULTILINE | re.DOTALL)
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


def expanded(flag: str) -> list[str]:
    name, _, commands = flag.partition("=")
    if name != "--includes-of":
        return [flag]
    entries = json.loads(Path(commands).read_text(encoding="utf-8"))
    entry = next(entry for entry in entries if entry["file"].endswith("tests/support/main.cpp"))
    folders = (re.fullmatch("(-I|-isystem)(.+)", word) for word in shlex.split(entry["command"]))
    return [f"{folder[1]}{Path(entry['directory'], folder[2])}" for folder in folders if folder]


def check_syntax(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*command, "-fsyntax-only", DEPRECATION, "-fdiagnostics-color=never"],
        capture_output=True,
        text=True,
        env={**os.environ, "LC_ALL": "C"},
    )


def precompiled(source: Path, compiler: list[str], folder: Path) -> list[str]:
    """Precompiles the source without its cases, and returns the command that compiles the cases after that."""
    text = source.read_text(encoding="utf-8")
    header, tail = folder / "head.hpp", folder / "tail.cpp"
    # Both parts keep the numbers of their lines.
    head = CASE.sub(lambda case: "\n" * case[0].count("\n"), text)
    header.write_text(f'#line 1 "{source}"\n{head}', encoding="utf-8")
    cases = [(text.count("\n", 0, case.start()) + 1, case[0]) for case in CASE.finditer(text)]
    tail.write_text("".join(f'#line {line} "{source}"\n{case}\n' for line, case in cases), encoding="utf-8")
    # Otherwise clang instantiates the templates that the header uses once more for each case.
    is_clang = "clang" in subprocess.run([*compiler, "--version"], capture_output=True, text=True).stdout
    flags = ["-fpch-instantiate-templates"] if is_clang else []
    command = [*compiler, *flags, DEPRECATION, "-x", "c++-header", str(header), "-o", f"{header}.gch"]
    if subprocess.run(command).returncode != 0:
        sys.exit(f"FAIL {source} does not compile without its cases")
    return [*compiler, "-include", str(header), str(tail)]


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
    source, *compiler = (word for argument in arguments for word in expanded(argument))
    cases = read_cases(Path(source))
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        command = precompiled(Path(source), compiler, Path(folder))
        plain = check_syntax(command)
        if plain.returncode != 0:
            sys.exit(f"FAIL {source} does not compile as it is\n{plain.stderr}")
        for macro, words in cases:
            result = check_syntax([*command, f"-D{macro}"])
            problem = complaint(result, words)
            print(f"FAIL {macro}: {problem}\n{result.stderr}" if problem else f"ok   {macro}", flush=True)
            failed |= problem is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
