"""Architectures of timm."""

import timm
from recipes import Architecture, Config, images
from timm.models import VOLO, ByoBlockCfg, ByobNet, ByoModelCfg, FocalNet, MetaFormer, MlpMixer
from timm.models.mlp_mixer import GatedMlp, SpatialGatingBlock
from torch import nn

FLAT = {"img_size": 32, "patch_size": 8, "embed_dim": 16, "depth": 1, "num_heads": 2}
ONE_EACH = (1, 1, 1, 1)
WIDTHS = (8, 8, 16, 16)


def variant(name: str, of: str, side: int, config: Config, **other_sizes: int) -> Architecture:
    return Architecture(name, lambda: timm.create_model(of, num_classes=10, **config), images(side), other_sizes)


def with_self_attention(layer: str, **options: int) -> nn.Module:
    blocks = (*[ByoBlockCfg(type="dark", d=1, c=8, s=1)] * 3, ByoBlockCfg(type="self_attn", d=1, c=32, s=1, br=0.5))
    config = ByoModelCfg(blocks, stem_chs=8, fixed_input_size=True, self_attn_layer=layer, self_attn_kwargs=options)
    return ByobNet(config, num_classes=10, img_size=32)


def gmlp() -> nn.Module:
    layers = {"block_layer": SpatialGatingBlock, "mlp_layer": GatedMlp}
    return MlpMixer(num_classes=10, img_size=32, patch_size=8, num_blocks=1, embed_dim=16, mlp_ratio=4, **layers)


def focalnet() -> nn.Module:
    return FocalNet(num_classes=10, embed_dim=8, depths=(1, 1), focal_levels=(2, 2), focal_windows=(3, 3))


def poolformer() -> nn.Module:
    return MetaFormer(num_classes=10, depths=[1, 1], dims=[8, 16])


def volo() -> nn.Module:
    return VOLO([1, 1], 32, num_classes=10, stem_hidden_dim=8, embed_dims=(16, 32), num_heads=(2, 2))


ARCHITECTURES = [
    variant("beit", "beit_base_patch16_224", 32, FLAT),
    Architecture("botnet", lambda: with_self_attention("bottleneck", num_heads=2), images(32)),
    variant("cait", "cait_xxs24_224", 32, dict(FLAT, depth_token_only=1), batch=3),
    variant(
        "coat",
        "coat_lite_tiny",
        64,
        {"img_size": 64, "embed_dims": (16, 16, 16, 16), "serial_depths": ONE_EACH, "mlp_ratios": ONE_EACH},
    ),
    variant("convnext_v2", "convnextv2_atto", 64, {"depths": ONE_EACH, "dims": WIDTHS}),
    variant("davit", "davit_tiny", 40, {"depths": (1, 1), "embed_dims": (8, 16), "num_heads": (2, 2)}),
    variant("edgenext", "edgenext_xx_small", 64, {"depths": ONE_EACH, "dims": (8, 8, 16, 16)}),
    variant("efficientnet", "test_efficientnet", 64, {"pad_type": "same"}, batch=3),
    variant("efficientvit", "efficientvit_b0", 64, {"depths": (1, 1, 1, 1, 1), "head_widths": (16, 16)}),
    variant("eva02", "eva02_tiny_patch14_224", 32, FLAT, batch=3),
    Architecture("focalnet", focalnet, images(32), {"batch": 3, "height": 48, "width": 40}),
    Architecture("gmlp", gmlp, images(32), {"batch": 3}),
    Architecture("halonet", lambda: with_self_attention("halo", num_heads=2, block_size=4, halo_size=1), images(32)),
    variant("hiera", "hiera_tiny_224", 64, {"img_size": (64, 64), "embed_dim": 8, "stages": ONE_EACH}),
    Architecture("lambdanet", lambda: with_self_attention("lambda", dim_head=4, r=3), images(32), {"batch": 3}),
    variant(
        "levit",
        "levit_128s",
        64,
        {"img_size": 64, "embed_dim": (16, 32), "key_dim": 8, "num_heads": (2, 2), "depth": (1, 1)},
    ),
    variant("mobilenet_v3", "mobilenetv3_small_050", 64, {}),
    variant("nfnet", "test_nfnet", 64, {}, height=80, width=96),
    Architecture("poolformer", poolformer, images(32), {"height": 48, "width": 40}),
    variant("resnest", "resnest14d", 64, {"channels": (8, 8, 8, 8), "stem_width": 8}, batch=3),
    variant(
        "swin",
        "swin_tiny_patch4_window7_224",
        64,
        {"img_size": 64, "window_size": 4, "embed_dim": 12, "depths": (2, 1), "num_heads": (2, 2)},
        batch=3,
    ),
    variant(
        "tnt",
        "tnt_s_patch16_224",
        32,
        {"img_size": 32, "embed_dim": 16, "inner_dim": 8, "depth": 1, "num_heads_outer": 2},
        batch=3,
    ),
    Architecture("volo", volo, images(32), {"batch": 3}),
    variant(
        "xcit",
        "xcit_nano_12_p16_224",
        32,
        {"embed_dim": 16, "depth": 1, "num_heads": 2, "cls_attn_layers": 1},
        height=48,
        width=64,
    ),
]
