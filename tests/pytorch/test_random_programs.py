"""The passes change nothing that a caller can see of a random program, and `graft run` computes what PyTorch does.

GRAFT_SEEDS=FIRST:END chooses other programs than the usual ones.
"""

import io
import os
import tempfile
import unittest
import warnings
from pathlib import Path

import torch
from archives import op_names, opt, run
from random_programs import RandomProgram
from safetensors.torch import save_file


def observe(archive, program):
    """Outputs, inputs and buffers after two calls, their strides, which share storage, and the generator's state."""
    module = torch.export.load(io.BytesIO(archive)).module()
    torch.manual_seed(0)
    tensors = []
    for _ in range(2):
        inputs = program.inputs()
        tensors += [*module(*inputs), *inputs]
    # `fold` may drop a buffer that nothing writes.
    buffers = dict(program.named_buffers()) | dict(module.named_buffers())
    tensors += [buffer for _, buffer in sorted(buffers.items())]
    storages = [tensor.untyped_storage().data_ptr() for tensor in tensors]
    strides = [[stride for stride, size in zip(t.stride(), t.shape, strict=True) if size > 1] for t in tensors]
    return tensors, {
        "strides": strides,
        "sharing": [storages.index(storage) for storage in storages],
        "next draw": torch.rand(()).item(),
    }


def writes_state(path, program):
    """Whether a call writes an input or a buffer."""
    module, inputs = torch.export.load(path).module(), program.inputs()
    state = [*inputs, *module.buffers()]
    before = [(tensor._version, tensor.tolist()) for tensor in state]
    module(*inputs)
    return before != [(tensor._version, tensor.tolist()) for tensor in state]


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4, equal_nan=True)


class RandomProgramTest(unittest.TestCase):
    def check(self, path, program, wanted_tensors, wanted):
        """Gives the number of changes that `lower` made."""
        changed = path.with_stem("changed")
        for name in ("fold", "lower"):
            report = opt(path, changed, "-p", name)
            tensors, seen = observe(changed.read_bytes(), program)
            assert_close(tensors, wanted_tensors)
            self.assertEqual(seen, wanted)
        if not any(draw in name for name in op_names(path) for draw in ("rand", "normal", "bernoulli", "dropout")):
            self.check_values(path, program, wanted_tensors, wanted["sharing"])
        return report["passes"][0]["count"]

    def check_values(self, path, program, wanted_tensors, wanted_sharing):
        """For what need not draw the same numbers."""
        changed, inputs = path.with_stem("changed"), path.with_suffix(".safetensors")
        save_file({f"input.{i}": tensor for i, tensor in enumerate(program.inputs())}, inputs)
        opt(path, changed, "-p", "decompose", "--verify", inputs)
        tensors, seen = observe(changed.read_bytes(), program)
        assert_close(tensors, wanted_tensors)
        self.assertEqual(seen["sharing"], wanted_sharing)
        if any("_." in name for name in op_names(changed)):
            # A write stays only where a caller or a gradient could tell if it went.
            hints = ("detach", "reshape", "contiguous", "flatten", "as_strided")
            self.assertTrue(writes_state(path, program) or any(h in n for h in hints for n in op_names(changed)))
        outputs = [tensor for key, tensor in run(path, inputs).items() if key.startswith("output.")]
        assert_close(outputs, wanted_tensors[: len(outputs)])

    def test_nothing_changes_that_can_be_seen(self):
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
                    changes += self.check(path, program, wanted_tensors, wanted)
        print(f"\n{compared} of {len(seeds)} programs compared, {changes} changes")
        self.assertGreater(compared, 0.8 * len(seeds))
        self.assertGreater(changes, compared)
