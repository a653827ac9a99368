"""Architectures of diffusers."""

from collections.abc import Callable

import diffusers
import torch
from recipes import Architecture, Config, Keywords, called_by_keyword
from torch import rand, randn


def model(name: str, kind: str, config: Config, inputs: Callable[[], Keywords]) -> Architecture:
    return called_by_keyword(name, lambda: getattr(diffusers, kind)(**config), inputs, {})


def blocks(down: tuple[str, str], up: tuple[str, str]) -> Config:
    return {
        "down_block_types": down,
        "up_block_types": up,
        "block_out_channels": (8, 16),
        "layers_per_block": 1,
        "norm_num_groups": 4,
    }


def noisy() -> Keywords:
    return {"sample": randn(2, 4, 8, 8), "timestep": torch.tensor([3, 20])}


ARCHITECTURES = [
    model(
        "dit",
        "DiTTransformer2DModel",
        {
            "num_attention_heads": 2,
            "attention_head_dim": 8,
            "num_layers": 1,
            "sample_size": 8,
            "num_embeds_ada_norm": 10,
        },
        lambda: {
            "hidden_states": randn(2, 4, 8, 8),
            "timestep": torch.tensor([3, 20]),
            "class_labels": torch.tensor([1, 2]),
        },
    ),
    model(
        "flux",
        "FluxTransformer2DModel",
        {
            "in_channels": 4,
            "num_layers": 1,
            "num_single_layers": 1,
            "attention_head_dim": 8,
            "num_attention_heads": 2,
            "joint_attention_dim": 8,
            "pooled_projection_dim": 8,
            "axes_dims_rope": (2, 2, 4),
        },
        lambda: {
            "hidden_states": randn(2, 6, 4),
            "encoder_hidden_states": randn(2, 3, 8),
            "pooled_projections": randn(2, 8),
            "timestep": rand(2),
            "img_ids": rand(6, 3),
            "txt_ids": rand(3, 3),
        },
    ),
    model(
        "unet2d",
        "UNet2DModel",
        dict(blocks(("DownBlock2D", "AttnDownBlock2D"), ("AttnUpBlock2D", "UpBlock2D")), in_channels=4),
        noisy,
    ),
    model(
        "unet2d_condition",
        "UNet2DConditionModel",
        dict(
            blocks(("CrossAttnDownBlock2D", "DownBlock2D"), ("UpBlock2D", "CrossAttnUpBlock2D")),
            cross_attention_dim=8,
            attention_head_dim=2,
        ),
        lambda: dict(noisy(), encoder_hidden_states=randn(2, 5, 8)),
    ),
    model(
        "vae",
        "AutoencoderKL",
        blocks(("DownEncoderBlock2D", "DownEncoderBlock2D"), ("UpDecoderBlock2D", "UpDecoderBlock2D")),
        lambda: {"sample": randn(2, 3, 16, 16)},
    ),
]
