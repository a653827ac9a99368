"""Random programs that are dense in what makes rewriting wrong: views, copies, writes, draws and shared results."""

import math
import random

import torch

aten = torch.ops.aten


def regrouped(rng, shape):
    """Another shape with as many elements."""
    left, sizes = math.prod(shape), []
    for _ in range(rng.randrange(4)):
        sizes.append(rng.choice([n for n in range(1, left + 1) if left % n == 0]))
        left //= sizes[-1]
    return [*sizes, left]


def spelled_linear(rng, x, weights):
    weight, bias = weights
    flat = aten.view(x, [-1, x.shape[-1]])
    transposed = aten.t(weight) if rng.random() < 0.5 else aten.permute(weight, [1, 0])
    product = aten.addmm(bias, flat, transposed) if rng.random() < 0.5 else aten.mm(flat, transposed)
    return [flat, transposed, product, aten._unsafe_view(product, [*x.shape[:-1], len(bias)])]


def spelled_matmul(rng, a, b):
    batch = list(torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]))
    made = []
    for operand in (a, b):
        made.append(aten.expand(operand, [*batch, *operand.shape[-2:]]))
        if rng.random() < 0.5:
            made.append(aten.clone(made[-1], memory_format=torch.contiguous_format))
        made.append(aten.view(made[-1], [-1, *operand.shape[-2:]]))
        if operand is a:
            left = made[-1]
    made.append(aten.bmm(left, made[-1]))
    return [*made, aten.view(made[-1], [*batch, a.shape[-2], b.shape[-1]])]


def reshape_alias(rng, x):
    shape = regrouped(rng, x.shape)
    if rng.random() < 0.8:
        return aten._reshape_alias(x, shape, torch.empty_strided(x.shape, x.stride()).view(shape).stride())
    return aten._reshape_alias(x, list(reversed(x.shape)), list(reversed(x.stride())))


def sliced(rng, x):
    dim = rng.randrange(-x.dim(), x.dim())
    return aten.slice(x, dim, rng.choice([None, 0, 1, -2]), rng.choice([None, -1, 3, 99]), rng.choice([1, 1, 2]))


def without_grad(x, write):
    with torch.no_grad():
        return x.mul_(0.5) if write else x.unsqueeze(0)


def step(rng, x, y, weights):
    """Runs one operation, and returns the tensors that it made."""

    def dim():
        return rng.randrange(-x.dim(), x.dim())

    formats = [None, None, torch.contiguous_format, torch.contiguous_format, torch.channels_last]
    choices = [
        (8, lambda: aten.clone(x, memory_format=rng.choice(formats))),
        (4, lambda: rng.choice([aten.sin, aten.neg, aten.relu])(x)),
        (3, lambda: rng.choice([aten.add, aten.mul])(x, y)),
        (4, lambda: rng.choice([aten.relu_, aten.cos_, aten.neg_])(x)),
        (3, lambda: aten.add_(x, rng.choice([y, 1.5]), alpha=rng.choice([1, 2]))),
        (1, lambda: aten.copy_(x, y)),
        (1, lambda: rng.choice([aten.normal_, aten.bernoulli_, aten.zero_])(x)),
        (1, lambda: aten.masked_fill_(x, y > 0, 0.25)),
        (1, lambda: aten.unsqueeze_(x, 0) if rng.random() < 0.5 else aten.transpose_(x, dim(), dim())),
        (4, lambda: aten.transpose(x, dim(), dim())),
        (2, lambda: aten.permute(x, rng.sample(range(x.dim()), x.dim()))),
        (6, lambda: rng.choice([aten.view, aten.reshape, aten._unsafe_view])(x, regrouped(rng, x.shape))),
        (2, lambda: reshape_alias(rng, x)),
        (4, lambda: sliced(rng, x)),
        (2, lambda: [first := sliced(rng, x), sliced(rng, first)]),
        (1, lambda: aten.select(x, dim(), 0)),
        (1, lambda: aten.expand(x, [2, *x.shape])),
        (1, lambda: aten.clone(aten.expand(x, [2, *x.shape]))),
        (2, lambda: [aten.neg_(aten.select(x, dim(), 0)), x]),
        (1, lambda: list(aten.split(x, 2, dim()))),
        (1, lambda: aten.as_strided(x, [2, 2], [1, 2], rng.choice([None, 0]))),
        (2, lambda: rng.choice([aten.contiguous, aten.alias, aten.flatten])(x)),
        (1, lambda: aten.to(x, rng.choice([torch.float32, torch.float64]))),
        (1, lambda: aten.dropout(x, 0.5, rng.random() < 0.5)),
        (1, lambda: aten.rand_like(x)),
        (1, lambda: aten.sum(x, [dim()], True)),
        (1, lambda: aten.cat([x, x], dim())),
        (1, lambda: list(aten.native_layer_norm(x, [x.shape[-1]], None, None, 0.1))[::-1]),
        (1, lambda: aten.max_pool2d_with_indices(x, [1, 2])[0]),
        (3, lambda: spelled_linear(rng, x, weights)),
        (2, lambda: spelled_matmul(rng, x, aten.transpose(y, -1, -2))),
        (1, lambda: without_grad(x, rng.random() < 0.5)),
    ]
    made = rng.choices([run for _, run in choices], [weight for weight, _ in choices])[0]()
    return made if isinstance(made, list) else [made]


def overlaps_itself(x):
    offsets = torch.arange(x.untyped_storage().nbytes()).as_strided(x.shape, x.stride(), x.storage_offset())
    return offsets.unique().numel() != x.numel()


class RandomProgram(torch.nn.Module):
    """Each step is a seed. Those that PyTorch refuses, or whose outcome it leaves undefined, are passed over."""

    def __init__(self, seed):
        super().__init__()
        self.seed = seed
        generator = torch.Generator().manual_seed(seed)
        self.register_buffer("weight", torch.randn(4, 4, generator=generator))
        self.register_buffer("bias", torch.randn(4, generator=generator))
        self.steps = []
        rng = random.Random(seed)
        length = rng.randrange(4, 16)
        while len(self.steps) < length:
            self.steps.append(rng.getrandbits(32))
            if not self.is_sound():
                self.steps.pop()

    def inputs(self):
        generator = torch.Generator().manual_seed(self.seed)
        shape = random.Random(self.seed).choice([(4, 4), (2, 4, 4), (2, 3, 2, 4)])
        return tuple(torch.randn(shape, generator=generator) for _ in range(2))

    def is_sound(self):
        weights = self.weight.clone(), self.bias.clone()
        try:
            values = self.run(self.steps[:-1], self.inputs(), weights)
            x, y, rng = self.operands(self.steps[-1], values)
            version, layout = x._version, (x.shape, x.stride())
            made = step(rng, x, y, weights)
        except (RuntimeError, ValueError, IndexError):
            return False
        shared = x.untyped_storage().data_ptr() == y.untyped_storage().data_ptr()
        if x._version != version and (shared or overlaps_itself(x)):
            return False
        if layout != (x.shape, x.stride()) and any(x is given for given in (*values[:2], *weights)):
            return False
        return all(0 < value.numel() <= 1024 and value.dim() <= 5 for value in made)

    @staticmethod
    def operands(seed, values):
        """Mostly the latest values, so that chains form; few seeds, so that steps repeat."""
        rng = random.Random(seed)
        x, y = (values[-1 - min(int(rng.expovariate(0.6)), len(values) - 1)] for _ in range(2))
        return x, y, random.Random(rng.randrange(12) if rng.random() < 0.2 else seed)

    def run(self, steps, inputs, weights):
        values = [*inputs, inputs[0].sin()]
        for seed in steps:
            x, y, rng = self.operands(seed, values)
            values += step(rng, x, y, weights)
        return values

    def forward(self, a, b):
        values = self.run(self.steps, (a, b), (self.weight, self.bias))
        rng = random.Random(self.seed)
        chosen = [values[-1], *rng.sample(values, rng.randrange(3))]
        # Some are returned as they are, and some only read, which hides their strides and their storage.
        return tuple(rng.choice([value, value.cumsum(0), value.cumsum(0)]) for value in chosen)
