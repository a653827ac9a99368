"""The architectures that interpreter.py times, at their published sizes and with random weights."""

import torch
from torch import nn
from torch.nn import functional


def _normalized_conv(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class _Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = _normalized_conv(inputs, outputs, 3, stride)
        self.second = _normalized_conv(outputs, outputs, 3, 1)
        self.shortcut = nn.Identity() if stride == 1 else _normalized_conv(inputs, outputs, 1, stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.second(self.first(x).relu_()).add_(self.shortcut(x)).relu_()


def resnet18() -> nn.Module:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [_normalized_conv(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
    blocks = map(_Residual, widths, widths[1:])
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)).eval()


class _Block(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.project = nn.Linear(width, width)
        widen, narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), widen, nn.GELU("tanh"), narrow)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in self.qkv(x).chunk(3, -1))
        x = x + self.project(
            functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        )
        return x + self.mlp(x)


class _LanguageModel(nn.Module):  # type: ignore[misc]
    def __init__(self, words: int, context: int, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.words = nn.Parameter(0.02 * torch.randn(words, width))
        self.positions = nn.Parameter(0.02 * torch.randn(context, width))
        self.blocks = nn.Sequential(*(_Block(width, heads) for _ in range(layers)), nn.LayerNorm(width))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = functional.embedding(tokens, self.words) + self.positions[: tokens.shape[1]]
        return functional.linear(self.blocks(x), self.words)


def gpt2_small() -> nn.Module:
    return _LanguageModel(words=50257, context=1024, width=768, heads=12, layers=12).eval()
