"""What graft declares and computes, as the programs `describe_calls` and `run_calls` in the folder GRAFT_BUILD tell."""

import atexit
import functools
import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from notation import Computed

DTYPES = {
    "bool": torch.bool,
    **{f"i{bits}": getattr(torch, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": getattr(torch, f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": getattr(torch, f"float{bits}") for bits in (16, 32, 64)},
    **{f"c{bits}": getattr(torch, f"complex{bits}") for bits in (32, 64, 128)},
    "bf16": torch.bfloat16,
    **{
        f"f8_{kind}": getattr(torch, f"float8_{kind}") for kind in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu")
    },
}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}
MEMORY_FORMATS = [torch.contiguous_format, torch.channels_last, torch.channels_last_3d, torch.preserve_format]
LAYOUTS = [torch.strided, torch.sparse_coo, torch.sparse_csr]

#: A JSON object from `describe_calls`, with its fields as attributes.
Record = SimpleNamespace


def _encode(value: Any, with_data: bool = False) -> Any:
    match value:
        case torch.Tensor():
            layout = {"strides": value.stride(), "offset": value.storage_offset(), "contiguous": value.is_contiguous()}
            if with_data:
                storage = torch.empty(0, dtype=torch.uint8).set_(value.untyped_storage())
                layout["storage"] = storage.numpy().tobytes().hex()
            return {"tensor": {"dtype": DTYPE_NAMES[value.dtype], "shape": value.shape, **layout}}
        case Computed():
            return {"computed": value}
        case float():
            return {"real": repr(value)}
        case list() | tuple():
            return [_encode(item, with_data) for item in value]
        case torch.dtype():
            return {"dtype": DTYPE_NAMES[value]}
        case torch.memory_format():
            return {"memory_format": MEMORY_FORMATS.index(value)}
        case torch.layout():
            return {"layout": LAYOUTS.index(value)}
        case torch.device():
            return {"device": str(value)}
        case torch.fx.GraphModule():
            return {"graph": _encode(value.meta["outputs"])}
    return value


def decode(constant: Any) -> Any:
    """A default as the value that PyTorch takes."""
    if isinstance(constant, list):
        return [decode(item) for item in constant]
    if not isinstance(constant, Record):
        return constant
    ((tag, content),) = vars(constant).items()
    if tag == "real":
        return float(content)
    return {"dtype": DTYPES, "memory_format": MEMORY_FORMATS, "layout": LAYOUTS}[tag][content]


class _Program:
    def __init__(self, name: str) -> None:
        self.name = name
        path = Path(os.environ["GRAFT_BUILD"]) / name
        self.process = subprocess.Popen([path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        atexit.register(self.process.communicate)
        self.ops = {op.name: op for op in self._read("its start")}

    def _read(self, about: str) -> Any:
        line = self.process.stdout.readline()
        if not line:
            _program.cache_clear()
            raise RuntimeError(f"{self.name} ended with status {self.process.wait()} on {about[:200]}")
        return json.loads(line, object_hook=lambda fields: Record(**fields))

    def ask(self, request: str) -> Record:
        print(request, file=self.process.stdin, flush=True)
        return self._read(request)


_program = functools.cache(_Program)


def ops() -> dict[str, Record]:
    """The schema and the twin of every op in `all_ops`, by name."""
    return _program("describe_calls").ops


def describe(op: str, args: dict[str, Any], symbolic: bool = False) -> Record:
    """The call's `error`, or its `types`, `effects` and `dims`.

    If `symbolic`, graft sees symbols for the sizes of the operands, and its answers are evaluated at the real sizes.
    """
    encoded = {name: _encode(value) for name, value in args.items()}
    return _program("describe_calls").ask(
        json.dumps({"op": op, "args": encoded, "symbolic": symbolic, "verdict": False})
    )


def verdict(op: str, args: dict[str, Any]) -> Record:
    """The `error` that the default profile finds, or the `types` and the dtypes `possible` to a rule's checks."""
    encoded = {name: _encode(value) for name, value in args.items()}
    return _program("describe_calls").ask(json.dumps({"op": op, "args": encoded, "symbolic": False, "verdict": True}))


def run(op: str, args: dict[str, Any], **options: Any) -> Record:
    """What the program `run_calls` makes of the call. Its first comment lists the options."""
    encoded = {name: _encode(value, with_data=True) for name, value in args.items()}
    return _program("run_calls").ask(json.dumps({"op": op, "args": encoded, **options}))
