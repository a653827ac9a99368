"""Writes a model and its inputs for the graft program, into the current folder."""

import torch
from safetensors.torch import save_file

model = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.GELU(), torch.nn.Linear(32, 4)).eval()
x = torch.randn(8, 16)
torch.export.save(torch.export.export(model, (x,)), "model.pt2")
save_file({"input.0": x}, "x.safetensors")
