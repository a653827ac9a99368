"""Runs the fuzz targets: each for a time, on a corpus that is kept, or else a fixed number of seeded inputs."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ARCHIVES = Path(__file__).resolve().parents[1] / "data"
#: The inputs of a seeded run.
READERS = {"program": 8_000, "text": 8_000, "zip": 8_000, "sympy": 8_000, "safetensors": 20_000, "op_list": 2_000}
TARGETS = [*READERS, "commands"]


def fuzz(build: Path, target: str, seconds: int | None) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        corpus = (build if seconds else Path(scratch)) / "corpus" / target
        corpus.mkdir(parents=True, exist_ok=True)
        program = build / ("graft_fuzz_readers" if target in READERS else "graft_fuzz_commands")
        command = [str(program), str(corpus), *([str(ARCHIVES)] if target in ("program", "zip") else [])]
        command += ["-max_len=20000", "-timeout=60", "-rss_limit_mb=2048", f"-artifact_prefix={build}/{target}-"]
        command += [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={READERS[target]}"]
        settings = {"GRAFT_FUZZ": target, "TMPDIR": scratch, "UBSAN_OPTIONS": "print_stacktrace=1"}
        done = subprocess.run(
            [*command, "-print_funcs=0"], env=os.environ | settings, capture_output=True, text=True, errors="replace"
        )
    lines = [line for line in done.stderr.splitlines() if not re.match(r"#\d+\s", line)]
    if done.returncode == 0:
        print(f"ok   {target}: {'; '.join(lines[-2:])}", flush=True)
    else:
        print(*lines[-100:], f"FAIL {target}; to repeat it: GRAFT_FUZZ={target} {program} FILE", sep="\n", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the preset `fuzz`")
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_intermixed_args()
    known = TARGETS if arguments.seconds else list(READERS)
    if unknown := set(arguments.targets) - set(known):
        parser.error(f"there is no target {', '.join(unknown)}; choose from {', '.join(known)}")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(pool.map(lambda name: fuzz(arguments.build, name, arguments.seconds), arguments.targets or known))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
