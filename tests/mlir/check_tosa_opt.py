"""Checks that the example's tosa-opt, whose path is the argument, tidies the example's layer."""

import re
import subprocess
import sys
from pathlib import Path

LAYER = Path(__file__).resolve().parents[2] / "docs/examples/mlir/layer.mlir"
TIDY = r"{\n *%0 = tosa.fully_connected %arg0, %arg1, %arg2 .*\n *%1 = tosa.clamp %0 .*\n *return %1"

if __name__ == "__main__":
    output = subprocess.check_output([Path(sys.argv[1]).resolve(), "--tosa-tidy", LAYER], text=True)
    sys.exit(0 if re.search(TIDY, output) else f"the layer is not tidy:\n{output}")
