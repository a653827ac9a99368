"""Architectures written with torch.nn alone."""

from collections.abc import Callable
from typing import Any

import torch
from recipes import Architecture, Calling, images, normal
from torch import Tensor, nn, randn
from torch.nn import functional as F


def unet() -> nn.Module:
    def block(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding="same"), nn.InstanceNorm2d(outputs), nn.PReLU())

    def forward(down: nn.Module, middle: nn.Module, up: nn.Module, last: nn.Module, x: Tensor) -> Tensor:
        skip = down(x)
        return last(torch.cat([up(middle(F.max_pool2d(skip, 2))), skip], 1))

    return Calling(forward, block(3, 4), block(4, 8), nn.ConvTranspose2d(8, 4, 2, 2), block(8, 2))


def segnet() -> nn.Module:
    def forward(encode: nn.Module, decode: nn.Module, x: Tensor) -> Tensor:
        pooled, places = F.max_pool2d(encode(x).relu(), 2, return_indices=True)
        return decode(F.max_unpool2d(pooled, places, 2))

    return Calling(forward, nn.Conv2d(3, 4, 3, padding=1), nn.Conv2d(4, 2, 3, padding=1))


def conformer() -> nn.Module:
    def forward(feed: nn.Module, attend: nn.Module, convolve: nn.Module, norm: nn.Module, x: Tensor) -> Tensor:
        x = x + 0.5 * feed(x)
        x = x + attend(x, x, x, need_weights=False)[0]
        return norm(x + convolve(x.transpose(1, 2)).transpose(1, 2))

    feed = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 32), nn.SiLU(), nn.Linear(32, 16))
    convolve = nn.Sequential(
        nn.Conv1d(16, 32, 1), nn.GLU(1), nn.Conv1d(16, 16, 5, padding=2, groups=16), nn.BatchNorm1d(16)
    )
    attend = nn.MultiheadAttention(16, 2, batch_first=True)
    return Calling(forward, feed, attend, convolve, nn.LayerNorm(16))


def vocoder() -> nn.Module:
    normed = nn.utils.parametrizations.weight_norm
    layers = [
        nn.ReflectionPad1d(3),
        normed(nn.Conv1d(8, 16, 7)),
        nn.LeakyReLU(0.1),
        normed(nn.ConvTranspose1d(16, 8, 8, 4, 2)),
    ]
    return nn.Sequential(*layers, normed(nn.Conv1d(8, 1, 3, dilation=3)), nn.Tanh())


def mel() -> nn.Module:
    def forward(x: Tensor, filters: Tensor) -> Tensor:
        power = torch.stft(x, 64, 16, window=torch.hann_window(64), return_complex=True)[..., :-1].abs() ** 2
        level = (filters @ power).clamp(min=1e-10).log10()
        return torch.maximum(level, level.max() - 8)

    return Calling(forward)


def spectral_mask() -> nn.Module:
    def forward(gate: nn.Module, x: Tensor) -> Tensor:
        window = torch.hamming_window(32)
        spectrum = torch.stft(x, 32, 8, window=window, return_complex=True)
        masked = torch.polar(spectrum.abs() * gate(spectrum.abs()).sigmoid(), spectrum.angle())
        return torch.istft(masked, 32, 8, window=window, length=x.shape[-1])

    return Calling(forward, nn.Conv1d(17, 17, 1))


def cells() -> nn.Module:
    def forward(first: nn.Module, second: nn.Module, third: nn.Module, x: Tensor) -> Tensor:
        a = b = c = None
        outputs = []
        for step in x:
            a = first(step, a)
            b = second(a[0], b)
            c = third(b, c)
            outputs.append(c)
        return torch.stack(outputs)

    return Calling(forward, nn.LSTMCell(6, 8), nn.GRUCell(8, 8), nn.RNNCell(8, 4))


def transformer() -> nn.Module:
    def forward(net: nn.Module, source: Tensor, target: Tensor) -> Tensor:
        return net(source, target, tgt_mask=net.generate_square_subsequent_mask(4), tgt_is_causal=True)

    return Calling(forward, nn.Transformer(16, 2, 1, 1, 32, batch_first=True))


def attention() -> nn.Module:
    def forward(net: nn.Module, query: Tensor, memory: Tensor) -> Any:
        return net(query, memory, memory, key_padding_mask=memory[..., 0].T > 1)

    net = nn.MultiheadAttention(16, 2, add_bias_kv=True, add_zero_attn=True, kdim=8, vdim=8)
    return Calling(forward, net)


def routed(combine: Callable[[nn.ModuleList, Tensor, Tensor, Tensor], Tensor]) -> nn.Module:
    """Four experts, of which `combine(experts, x, weights, chosen)` applies two to each row."""

    def forward(gate: nn.Module, experts: nn.ModuleList, x: Tensor) -> Tensor:
        return combine(experts, x, *gate(x).softmax(-1).topk(2))

    experts = nn.ModuleList(nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 8)) for _ in range(4))
    return Calling(forward, nn.Linear(8, 4), experts)


def router_where() -> nn.Module:
    def combine(experts: nn.ModuleList, x: Tensor, weights: Tensor, chosen: Tensor) -> Tensor:
        y = torch.zeros_like(x)
        for expert, mask in zip(experts, F.one_hot(chosen, 4).permute(2, 1, 0), strict=True):
            rank, row = torch.where(mask)
            y.index_add_(0, row, expert(x[row]) * weights[row, rank, None])
        return y

    return routed(combine)


def router_mask() -> nn.Module:
    def combine(experts: nn.ModuleList, x: Tensor, weights: Tensor, chosen: Tensor) -> Tensor:
        y = torch.zeros_like(x)
        for i, expert in enumerate(experts):
            mask = chosen[:, 0] == i
            y[mask] += expert(x[mask]) * weights[mask, :1]
        return y

    return routed(combine)


def router_sorted() -> nn.Module:
    def combine(experts: nn.ModuleList, x: Tensor, weights: Tensor, chosen: Tensor) -> Tensor:
        order = chosen.flatten().argsort(stable=True)
        groups = x[order // 2].split(chosen.flatten().bincount(minlength=4)[:4].tolist())
        y = torch.cat([expert(group) for expert, group in zip(experts, groups, strict=True)])
        return (y[order.argsort()].view(-1, 2, 8) * weights[..., None]).sum(1)

    return routed(combine)


def router_capacity() -> nn.Module:
    def combine(experts: nn.ModuleList, x: Tensor, weights: Tensor, chosen: Tensor) -> Tensor:
        mask = F.one_hot(chosen[:, 0], 4)
        place = mask.cumsum(0) * mask
        dispatch = F.one_hot(place.clamp(max=4), 5)[..., 1:4].float()
        slots = torch.einsum("tec,td->ecd", dispatch, x)
        y = torch.stack([expert(rows) for expert, rows in zip(experts, slots, strict=True)])
        return torch.einsum("tec,t,ecd->td", dispatch, weights[:, 0], y)

    return routed(combine)


def rows(count: int = 12) -> list[Tensor]:
    return [randn(count, 8)]


ARCHITECTURES = [
    Architecture("attention", attention, normal((4, 2, 16), (6, 2, 8))),
    Architecture("cells", cells, normal((4, 2, 6))),
    Architecture("conformer", conformer, lambda length=10: [randn(2, length, 16)], {"length": 13}),
    Architecture("gru", lambda: nn.GRU(6, 8, 2, bidirectional=True), normal((5, 2, 6), (4, 2, 8))),
    Architecture("lstm", lambda: nn.LSTM(6, 8, 2, batch_first=True, bidirectional=True), normal((2, 5, 6))),
    Architecture("lstm_projected", lambda: nn.LSTM(6, 8, proj_size=4), normal((5, 6))),
    Architecture("mel", mel, lambda: [randn(2, 400), torch.rand(8, 33)]),
    Architecture("router_capacity", router_capacity, rows),
    Architecture("router_mask", router_mask, rows),
    Architecture("router_sorted", router_sorted, rows),
    Architecture("router_where", router_where, rows, {"count": 17}),
    Architecture("segnet", segnet, images(16)),
    Architecture("spectral_mask", spectral_mask, normal((2, 200))),
    Architecture("transformer", transformer, lambda length=6: [randn(2, length, 16), randn(2, 4, 16)], {"length": 9}),
    Architecture("unet", unet, images(16), {"batch": 3}),
    Architecture("vocoder", vocoder, normal((2, 8, 12))),
]
