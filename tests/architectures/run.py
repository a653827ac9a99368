"""Takes small versions of well-known architectures through graft. docs/tested-models.md has the method."""

import argparse
import gc
import importlib
import re
import sys
import warnings
from pathlib import Path

import torch
from checks import Graft, Outcome, examine
from exports import export
from page import Result, record
from recipes import Architecture

LIBRARIES = ["timm", "torchvision", "transformers", "diffusers", "torch"]
PAGE = Path(__file__).resolve().parents[2] / "docs" / "tested-models.md"


def outcomes_of(architecture: Architecture, graft: Graft, folder: Path) -> dict[str, Outcome]:
    exporting = Outcome()
    with exporting.step("export"):
        exports = export(architecture, folder / architecture.name)
    if exporting.failures:
        return {"export": exporting}
    return {each.form: examine(graft, each) for each in exports}


def show(result: Result) -> None:
    print("FAIL" if result.failures else "ok  ", f"{result.library}/{result.architecture.name}", flush=True)
    for form, outcome in result.outcomes.items():
        for step, reason in outcome.failures.items():
            print(f"       {form}, {step}: {reason}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", type=Path, help="the program")
    parser.add_argument("folder", type=Path, help="where exports are kept from run to run")
    parser.add_argument("regex", nargs="?", type=re.compile, help="selects by LIBRARY/NAME, and leaves the page alone")
    options = parser.parse_args()

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    versions = {library: str(importlib.import_module(library).__version__) for library in LIBRARIES}
    chosen = [
        (library, architecture)
        for library in LIBRARIES
        for architecture in importlib.import_module(f"of_{library}").ARCHITECTURES
        if options.regex is None or options.regex.search(f"{library}/{architecture.name}")
    ]
    if not chosen:
        parser.error(f"no architecture matches {options.regex.pattern}")
    # Otherwise each collection during an export walks all that the libraries have imported.
    gc.freeze()

    graft = Graft(options.graft.resolve())
    results = []
    for library, architecture in chosen:
        folder = options.folder / f"torch-{versions['torch']}" / f"{library}-{versions[library]}"
        results.append(Result(library, architecture, outcomes_of(architecture, graft, folder)))
        show(results[-1])
    if options.regex is None:
        record(results, versions, PAGE)
    failed = sum(bool(result.failures) for result in results)
    print(f"{len(results) - failed} of {len(results)} architectures pass")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
