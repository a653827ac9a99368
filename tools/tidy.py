"""Runs clang-tidy on several sources at a time, and prints a finding once however many sources include its header."""

import argparse
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

# A finding runs from its first line to that of the next, and so takes in its notes.
START_OF_FINDING = re.compile(r"^(?=(?:\S.*:\d+:\d+: )?(?:error|warning): )", re.MULTILINE)


def tidy(build: str, source: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["clang-tidy-19", "--quiet", "-p", build, source], capture_output=True, text=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("build", help="the folder that holds compile_commands.json")
    parser.add_argument("sources", nargs="+")
    arguments = parser.parse_args()

    seen: set[str] = set()
    failed = False
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(partial(tidy, arguments.build), arguments.sources)
        for source, result in zip(arguments.sources, results, strict=True):
            failed |= result.returncode != 0
            print("FAIL" if result.returncode else "ok  ", source, flush=True)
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
