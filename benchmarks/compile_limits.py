"""Fails if graft has become heavier to compile.

The measure is all the memory that g++ allocates for a source, with its collector off. That grows with what it parses,
instantiates and optimises, and unlike time it is the same in every run.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

from compiling import COMPILER, Source, compile_text, sources
from processes import output_of

#: In MB, for g++ 12, and 1 to 5% above today's figures. Raise one only if `tools/dev bench` still meets its goal.
LIMITS = {
    "100": 316,
    "1000": 630,
    "umbrella": 340,
    "my_opt": 470,
    "backend": 570,
    "tested_rule": 610,
    "first_rule": 580,
}
WITHOUT_COLLECTOR = "--param=ggc-min-heapsize=8000000"


def allocated(source: Source) -> float:
    return compile_text(source.text, *source.flags, WITHOUT_COLLECTOR).peak_megabytes


def main(jobs: int) -> int:
    version = output_of(COMPILER[0], "-dumpversion").strip()
    if version.partition(".")[0] != "12":
        print(f"SKIPPED: the limits on compiling are those of g++ 12, and this is {version}")
        return 0
    longest_first = sources()[::-1]
    with ThreadPoolExecutor(jobs) as pool:
        measured = list(zip(longest_first, pool.map(allocated, longest_first), strict=True))
    for source, megabytes in measured:
        verdict = "ok  " if megabytes <= LIMITS[source.key] else "FAIL"
        print(f"{verdict} {megabytes:4.0f} of {LIMITS[source.key]:4} MB  {source.title}")
    return int(any(megabytes > LIMITS[source.key] for source, megabytes in measured))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
