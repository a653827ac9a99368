"""`lower` changes nothing that a caller can see of a random program.

GRAFT_SEEDS=FIRST:END chooses other programs than the usual ones.
"""

import io
import json
import os
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

import torch
from random_programs import RandomProgram

GRAFT = Path(os.environ["GRAFT_BUILD"]) / "graft"


def observe(archive, program):
    """Outputs, inputs and buffers after two calls, their strides, which share storage, and the generator's state."""
    module = torch.export.load(io.BytesIO(archive)).module()
    torch.manual_seed(0)
    tensors = []
    for _ in range(2):
        inputs = program.inputs()
        tensors += [*module(*inputs), *inputs]
    tensors += [buffer for _, buffer in sorted(module.named_buffers())]
    storages = [tensor.untyped_storage().data_ptr() for tensor in tensors]
    strides = [[stride for stride, size in zip(t.stride(), t.shape, strict=True) if size > 1] for t in tensors]
    return tensors, {
        "strides": strides,
        "sharing": [storages.index(storage) for storage in storages],
        "next draw": torch.rand(()).item(),
    }


def lower(path):
    done = subprocess.run([GRAFT, "opt", path, "-p", "lower", "-o", path, "--json"], capture_output=True, check=True)
    return sum(rule["count"] for entry in json.loads(done.stdout)["passes"] for rule in entry["rules"])


class RandomProgramTest(unittest.TestCase):
    def test_lower_changes_nothing_that_can_be_seen(self):
        warnings.simplefilter("ignore")
        torch.set_num_threads(1)
        seeds = range(*map(int, os.environ.get("GRAFT_SEEDS", "0:200").split(":")))
        compared = changes = 0
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "program.pt2"
            for seed in seeds:
                program = RandomProgram(seed)
                try:
                    torch.export.save(torch.export.export(program, program.inputs()), path)
                    wanted_tensors, wanted = observe(path.read_bytes(), program)
                except Exception:  # PyTorch cannot export or replay every program that it can run
                    continue
                compared += 1
                with self.subTest(seed=seed):
                    changes += lower(path)
                    tensors, seen = observe(path.read_bytes(), program)
                    torch.testing.assert_close(tensors, wanted_tensors, rtol=1e-4, atol=1e-4, equal_nan=True)
                    self.assertEqual(seen, wanted)
        print(f"\n{compared} of {len(seeds)} programs compared, {changes} changes")
        self.assertGreater(compared, 0.8 * len(seeds))
        self.assertGreater(changes, compared)
