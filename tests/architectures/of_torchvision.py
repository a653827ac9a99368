"""Architectures of torchvision."""

import torch
from recipes import Architecture, Calling, images, normal
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision import models
from torchvision.models import optical_flow, regnet, swin_transformer, video
from torchvision.models.segmentation.deeplabv3 import ASPP
from torchvision.models.video.mvit import MSBlockConfig


def clips() -> list[Tensor]:
    return [torch.randn(2, 3, 4, 16, 16)]


def deeplab() -> nn.Module:
    def forward(body: nn.Module, x: Tensor) -> Tensor:
        return F.interpolate(body(x), size=x.shape[-2:], mode="bilinear")

    return Calling(forward, nn.Sequential(nn.Conv2d(3, 8, 3, 2), ASPP(8, [2, 4], 8), nn.Conv2d(8, 4, 1)))


def maxvit() -> nn.Module:
    return models.MaxVit((32, 32), 8, 4, [8], [1], head_dim=4, stochastic_depth_prob=0, num_classes=10)


def mvit() -> nn.Module:
    pooling = {"kernel_q": [3, 3, 3], "kernel_kv": [3, 3, 3], "stride_q": [1, 2, 2], "stride_kv": [1, 2, 2]}
    blocks = [MSBlockConfig(num_heads=2, input_channels=width, output_channels=16, **pooling) for width in (8, 16)]
    second_version = {"residual_pool": True, "rel_pos_embed": True, "proj_after_attn": True}
    return video.MViT((16, 16), 4, blocks, residual_with_cls_embed=False, num_classes=10, **second_version)


def raft() -> nn.Module:
    def forward(net: nn.Module, before: Tensor, after: Tensor) -> Tensor:
        return net(before, after, num_flow_updates=1)[-1]

    return Calling(forward, optical_flow.raft_small())


def regnet_y() -> nn.Module:
    blocks = regnet.BlockParams([1, 1], [8, 16], [4, 4], [1.0, 1.0], [2, 2], se_ratio=0.25)
    return models.RegNet(blocks, num_classes=10, stem_width=8)


def swin_3d() -> nn.Module:
    return video.SwinTransformer3d([1, 4, 4], 8, [2], [2], [2, 3, 3], num_classes=10)


def swin_v2() -> nn.Module:
    layers = {"block": swin_transformer.SwinTransformerBlockV2, "downsample_layer": swin_transformer.PatchMergingV2}
    return models.SwinTransformer([4, 4], 8, [2, 1], [2, 2], [3, 3], num_classes=10, **layers)


ARCHITECTURES = [
    Architecture("deeplab", deeplab, images(32), {"height": 41, "width": 24}),
    Architecture("densenet", lambda: models.DenseNet(4, (2, 2), 8, num_classes=10), images(32), {"batch": 3}),
    Architecture("maxvit", maxvit, images(32), {"batch": 3}),
    Architecture("mvit", mvit, clips),
    Architecture("raft", raft, normal((1, 3, 128, 128), (1, 3, 128, 128))),
    Architecture("regnet", regnet_y, images(32), {"batch": 3, "height": 45, "width": 40}),
    Architecture(
        "shufflenet", lambda: models.ShuffleNetV2([2, 1, 1], [8, 16, 16, 32, 32], 10), images(64), {"batch": 3}
    ),
    Architecture("squeezenet", lambda: models.squeezenet1_1(num_classes=10), images(48)),
    Architecture("swin_3d", swin_3d, clips),
    Architecture("swin_v2", swin_v2, images(32)),
]
