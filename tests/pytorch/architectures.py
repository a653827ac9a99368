"""Exports tiny versions of well-known architectures, with random weights, to try graft on.

Usage: architectures.py FOLDER [REGEX]

Writes NAME.pt2 and NAME.safetensors, which holds a call's flattened inputs and outputs as input.N and output.N.
Needs transformers, diffusers, timm and torchvision, and downloads nothing.
"""

import functools
import re
import sys
import warnings
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn, randn
from torch.nn import functional as F
from torch.utils import _pytree as pytree

MODELS = {}  # For each name, a function that gives the module and its inputs.

# These are also exported as NAME_dynamic, with this dim of the first input left open.
DYNAMIC = {"vit": 0, "unet": 0, "conformer": 1, "transformer": 1, "mixtral": 1, "router_where": 0, "wav2vec2": 1}

# These are also exported as NAME_core, after `run_decompositions`.
CORE = {"swin", "deeplab", "conformer", "lstm", "vocoder", "mel", "unet2d_condition", "router_where", "t5", "mamba"}


class Calling(nn.Module):
    """A module whose forward is `function(*parts, *inputs)`."""

    def __init__(self, function, *parts):
        super().__init__()
        self.function = function
        self.parts = nn.ModuleList(parts)

    def forward(self, *inputs):
        return self.function(*self.parts, *inputs)


def model(build):
    MODELS[build.__name__] = build
    return build


def image(size=32):
    return randn(2, 3, size, size)


def tokens(length=8):
    return torch.randint(3, 60, (2, length))


# Models of timm and torchvision.


def from_timm(name, size=64, **config):
    import timm

    return timm.create_model(name, num_classes=10, **config), (image(size),)


TIMM = {
    "vit": ("vit_tiny_patch16_224", {"img_size": 64, "embed_dim": 24, "depth": 2}),
    "swin": (
        "swin_tiny_patch4_window7_224",
        {"img_size": 64, "window_size": 4, "embed_dim": 12, "depths": (2, 2), "num_heads": (2, 2)},
    ),
    "efficientnet": ("test_efficientnet", {"pad_type": "same"}),
    "mobilenet_v3": ("mobilenetv3_small_050", {}),
    "convnext": ("convnextv2_atto", {"depths": (1, 1, 1, 1), "dims": (8, 8, 16, 16)}),
    "nfnet": ("test_nfnet", {}),
}
for key, (name, config) in TIMM.items():
    MODELS[key] = functools.partial(from_timm, name, **config)


@model
def densenet():
    from torchvision.models import DenseNet

    return DenseNet(4, (2, 2), 8, num_classes=10), (image(),)


@model
def shufflenet():
    from torchvision.models import ShuffleNetV2

    return ShuffleNetV2([2, 2, 1], [8, 16, 16, 32, 32], 10), (image(),)


@model
def swin_v2():
    from torchvision.models import swin_transformer as swin

    layers = {"block": swin.SwinTransformerBlockV2, "downsample_layer": swin.PatchMergingV2}
    return swin.SwinTransformer([4, 4], 8, [2, 1], [2, 2], [3, 3], num_classes=10, **layers), (image(),)


@model
def deeplab():
    from torchvision.models.segmentation.deeplabv3 import ASPP

    def forward(body, x):
        return F.interpolate(body(x), size=x.shape[-2:], mode="bilinear")

    return Calling(forward, nn.Sequential(nn.Conv2d(3, 8, 3, 2), ASPP(8, [2, 4], 8), nn.Conv2d(8, 4, 1))), (image(),)


# Models of transformers.


def from_transformers(kind, config, inputs):
    import transformers

    def forward(net, *values):
        outputs = net(**dict(zip(names, values, strict=True)))
        return [x for x in outputs.values() if isinstance(x, torch.Tensor)]

    kind = getattr(transformers, kind)
    named = inputs()
    names = list(named)
    return Calling(forward, kind(kind.config_class(**config)).to(config.get("dtype"))), tuple(named.values())


def text():
    return {"input_ids": tokens()}


def padded_text():
    return {"input_ids": tokens(), "attention_mask": (torch.arange(8) < torch.tensor([[8], [5]])).long()}


def text_pair():
    return dict(padded_text(), decoder_input_ids=tokens(4))


def pixels():
    return {"pixel_values": image()}


def waveform():
    return {"input_values": randn(2, 400)}


ENCODER = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
WORDS = {"vocab_size": 64, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "use_cache": False}
TEXT = dict(ENCODER, **WORDS, initializer_range=0.2)
DECODER = dict(TEXT, num_key_value_heads=1, head_dim=8)
VISION = dict(ENCODER, image_size=32, patch_size=8)
SEQ2SEQ = {
    "d_model": 16,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
}
T5 = dict(WORDS, d_model=16, d_kv=8, d_ff=32, num_layers=2, num_decoder_layers=2, num_heads=2)
SPEECH = dict(
    ENCODER,
    conv_dim=(8, 8),
    conv_stride=(5, 2),
    conv_kernel=(10, 3),
    num_conv_pos_embeddings=8,
    num_conv_pos_embedding_groups=2,
)
EXPERTS = dict(DECODER, num_experts_per_tok=2, moe_intermediate_size=16)
BACKBONE = {
    "model_type": "resnet",
    "embedding_size": 8,
    "hidden_sizes": [8, 16],
    "depths": [1, 1],
    "out_features": ["stage2"],
}

TRANSFORMERS = {
    "segformer": (
        "SegformerForSemanticSegmentation",
        {"depths": [1] * 4, "hidden_sizes": [8] * 4, "num_attention_heads": [2] * 4, "decoder_hidden_size": 8},
        pixels,
    ),
    "clip": (
        "CLIPModel",
        {"text_config": TEXT, "vision_config": VISION, "projection_dim": 8},
        lambda: text() | pixels(),
    ),
    "detr": ("DetrForObjectDetection", dict(SEQ2SEQ, backbone_config=BACKBONE, num_queries=4), pixels),
    "deformable_detr": (
        "DeformableDetrModel",
        dict(SEQ2SEQ, d_model=32, backbone_config=BACKBONE, num_queries=4, num_feature_levels=2),
        pixels,
    ),
    "dinov2": ("Dinov2Model", dict(VISION, image_size=24), pixels),
    "whisper": (
        "WhisperForConditionalGeneration",
        dict(SEQ2SEQ, **WORDS, num_mel_bins=8, max_source_positions=10, decoder_start_token_id=1),
        lambda: {"input_features": randn(2, 8, 20), "decoder_input_ids": tokens(4)},
    ),
    "wav2vec2": ("Wav2Vec2ForCTC", SPEECH, waveform),
    "wavlm": ("WavLMModel", SPEECH, waveform),
    "conformer_relative": ("Wav2Vec2ConformerModel", dict(SPEECH, max_source_positions=64), waveform),
    "dac": (
        "DacModel",
        {
            "encoder_hidden_size": 4,
            "downsampling_ratios": [2, 4],
            "decoder_hidden_size": 16,
            "n_codebooks": 2,
            "codebook_size": 16,
        },
        lambda: {"input_values": randn(2, 1, 64)},
    ),
    "mamba": ("MambaForCausalLM", dict(WORDS, hidden_size=16, state_size=4, num_hidden_layers=1), text),
    "mamba2": (
        "Mamba2ForCausalLM",
        dict(
            WORDS, hidden_size=16, state_size=4, num_hidden_layers=1, num_heads=4, head_dim=8, n_groups=1, chunk_size=4
        ),
        text,
    ),
    "rwkv": ("RwkvForCausalLM", dict(WORDS, hidden_size=16, num_hidden_layers=2, rescale_every=0), text),
    "mixtral": ("MixtralForCausalLM", dict(DECODER, num_local_experts=4), text),
    "mixtral_bfloat16": ("MixtralForCausalLM", dict(DECODER, num_local_experts=4, dtype=torch.bfloat16), text),
    "qwen_moe": ("Qwen2MoeForCausalLM", dict(EXPERTS, num_experts=4, shared_expert_intermediate_size=16), text),
    "deepseek_v3": (
        "DeepseekV3ForCausalLM",
        dict(
            TEXT,
            num_key_value_heads=2,
            moe_intermediate_size=16,
            n_routed_experts=4,
            n_group=2,
            topk_group=1,
            num_experts_per_tok=2,
            first_k_dense_replace=1,
            kv_lora_rank=8,
            q_lora_rank=8,
            qk_rope_head_dim=4,
            qk_nope_head_dim=4,
            v_head_dim=8,
        ),
        text,
    ),
    "gpt_oss": ("GptOssForCausalLM", dict(DECODER, num_local_experts=4, num_experts_per_tok=2, sliding_window=4), text),
    "llama": ("LlamaForCausalLM", DECODER, padded_text),
    "gemma2": ("Gemma2ForCausalLM", dict(DECODER, sliding_window=4), text),
    "bloom": ("BloomForCausalLM", dict(WORDS, hidden_size=16, n_layer=1, n_head=2), padded_text),
    "t5": ("T5ForConditionalGeneration", T5, text_pair),
    "bart": ("BartForConditionalGeneration", dict(SEQ2SEQ, **WORDS), text_pair),
    "deberta": (
        "DebertaV2Model",
        dict(TEXT, relative_attention=True, position_buckets=4, pos_att_type=["p2c", "c2p"]),
        padded_text,
    ),
    "xlnet": (
        "XLNetModel",
        {"vocab_size": 64, "d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 32, "use_mems_eval": False},
        padded_text,
    ),
    "gpt2": ("GPT2LMHeadModel", dict(WORDS, n_embd=16, n_layer=1, n_head=2), padded_text),
    "llama4": ("Llama4ForCausalLM", dict(DECODER, intermediate_size_mlp=32, num_local_experts=2), text),
    "qwen3_next": (
        "Qwen3NextForCausalLM",
        dict(
            EXPERTS,
            num_experts=4,
            shared_expert_intermediate_size=16,
            linear_key_head_dim=4,
            linear_value_head_dim=4,
            linear_num_key_heads=2,
            linear_num_value_heads=2,
            layer_types=["linear_attention", "full_attention"],
        ),
        text,
    ),
    "recurrent_gemma": ("RecurrentGemmaForCausalLM", dict(TEXT, num_hidden_layers=3, lru_width=16), text),
    "sam": (
        "SamVisionModel",
        dict(VISION, output_channels=8, window_size=3, global_attn_indexes=[1], mlp_dim=32),
        pixels,
    ),
    "parakeet": (
        "ParakeetEncoder",
        dict(ENCODER, num_mel_bins=16, subsampling_conv_channels=4),
        lambda: {"input_features": randn(2, 32, 16)},
    ),
    "fnet": ("FNetModel", TEXT, text),
}
for key, recipe in TRANSFORMERS.items():
    MODELS[key] = functools.partial(from_transformers, *recipe)


# Models of diffusers.


def from_diffusers(kind, config, inputs):
    import diffusers

    def forward(net, *values):
        return net(**dict(zip(names, values, strict=True))).sample

    named = inputs()
    names = list(named)
    return Calling(forward, getattr(diffusers, kind)(**config)), tuple(named.values())


def blocks(down, up):
    return {
        "down_block_types": down,
        "up_block_types": up,
        "block_out_channels": (8, 16),
        "layers_per_block": 1,
        "norm_num_groups": 4,
    }


def noisy():
    return {"sample": randn(2, 4, 8, 8), "timestep": torch.tensor([3, 20])}


DIFFUSERS = {
    "unet2d": (
        "UNet2DModel",
        dict(blocks(("DownBlock2D", "AttnDownBlock2D"), ("AttnUpBlock2D", "UpBlock2D")), in_channels=4),
        noisy,
    ),
    "unet2d_condition": (
        "UNet2DConditionModel",
        dict(
            blocks(("CrossAttnDownBlock2D", "DownBlock2D"), ("UpBlock2D", "CrossAttnUpBlock2D")),
            cross_attention_dim=8,
            attention_head_dim=2,
        ),
        lambda: dict(noisy(), encoder_hidden_states=randn(2, 5, 8)),
    ),
    "dit": (
        "DiTTransformer2DModel",
        {
            "num_attention_heads": 2,
            "attention_head_dim": 8,
            "num_layers": 2,
            "sample_size": 8,
            "num_embeds_ada_norm": 10,
        },
        lambda: {
            "hidden_states": randn(2, 4, 8, 8),
            "timestep": torch.tensor([3, 20]),
            "class_labels": torch.tensor([1, 2]),
        },
    ),
    "flux": (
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
            "timestep": torch.rand(2),
            "img_ids": torch.rand(6, 3),
            "txt_ids": torch.rand(3, 3),
        },
    ),
    "vae": (
        "AutoencoderKL",
        blocks(("DownEncoderBlock2D",) * 2, ("UpDecoderBlock2D",) * 2),
        lambda: {"sample": image(16)},
    ),
}
for key, recipe in DIFFUSERS.items():
    MODELS[key] = functools.partial(from_diffusers, *recipe)


# Models written with torch.nn alone.


@model
def unet():
    def block(inputs, outputs):
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding="same"), nn.InstanceNorm2d(outputs), nn.PReLU())

    def forward(down, middle, up, last, x):
        skip = down(x)
        return last(torch.cat([up(middle(F.max_pool2d(skip, 2))), skip], 1))

    return Calling(forward, block(3, 4), block(4, 8), nn.ConvTranspose2d(8, 4, 2, 2), block(8, 2)), (image(16),)


@model
def segnet():
    def forward(encode, decode, x):
        pooled, places = F.max_pool2d(encode(x).relu(), 2, return_indices=True)
        return decode(F.max_unpool2d(pooled, places, 2))

    return Calling(forward, nn.Conv2d(3, 4, 3, padding=1), nn.Conv2d(4, 2, 3, padding=1)), (image(16),)


@model
def conformer():
    def forward(feed, attend, convolve, norm, x):
        x = x + 0.5 * feed(x)
        x = x + attend(x, x, x, need_weights=False)[0]
        return norm(x + convolve(x.transpose(1, 2)).transpose(1, 2))

    feed = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 32), nn.SiLU(), nn.Linear(32, 16))
    convolve = nn.Sequential(
        nn.Conv1d(16, 32, 1), nn.GLU(1), nn.Conv1d(16, 16, 5, padding=2, groups=16), nn.BatchNorm1d(16)
    )
    attend = nn.MultiheadAttention(16, 2, batch_first=True)
    return Calling(forward, feed, attend, convolve, nn.LayerNorm(16)), (randn(2, 10, 16),)


@model
def vocoder():
    normed = nn.utils.parametrizations.weight_norm
    layers = [
        nn.ReflectionPad1d(3),
        normed(nn.Conv1d(8, 16, 7)),
        nn.LeakyReLU(0.1),
        normed(nn.ConvTranspose1d(16, 8, 8, 4, 2)),
    ]
    return nn.Sequential(*layers, normed(nn.Conv1d(8, 1, 3, dilation=3)), nn.Tanh()), (randn(2, 8, 12),)


@model
def mel():
    def forward(x, filters):
        power = torch.stft(x, 64, 16, window=torch.hann_window(64), return_complex=True)[..., :-1].abs() ** 2
        level = (filters @ power).clamp(min=1e-10).log10()
        return torch.maximum(level, level.max() - 8)

    return Calling(forward), (randn(2, 400), torch.rand(8, 33))


@model
def spectral_mask():
    def forward(gate, x):
        window = torch.hamming_window(32)
        spectrum = torch.stft(x, 32, 8, window=window, return_complex=True)
        masked = torch.polar(spectrum.abs() * gate(spectrum.abs()).sigmoid(), spectrum.angle())
        return torch.istft(masked, 32, 8, window=window, length=x.shape[-1])

    return Calling(forward, nn.Conv1d(17, 17, 1)), (randn(2, 200),)


@model
def lstm():
    return nn.LSTM(6, 8, 2, batch_first=True, bidirectional=True), (randn(2, 5, 6),)


@model
def lstm_projected():
    return nn.LSTM(6, 8, proj_size=4), (randn(5, 6),)


@model
def gru():
    return nn.GRU(6, 8, 2, bidirectional=True), (randn(5, 2, 6), randn(4, 2, 8))


@model
def cells():
    def forward(first, second, third, x):
        a = b = c = None
        outputs = []
        for step in x:
            a = first(step, a)
            b = second(a[0], b)
            c = third(b, c)
            outputs.append(c)
        return torch.stack(outputs)

    return Calling(forward, nn.LSTMCell(6, 8), nn.GRUCell(8, 8), nn.RNNCell(8, 4)), (randn(4, 2, 6),)


@model
def transformer():
    def forward(net, source, target):
        return net(source, target, tgt_mask=net.generate_square_subsequent_mask(4), tgt_is_causal=True)

    return Calling(forward, nn.Transformer(16, 2, 1, 1, 32, batch_first=True)), (randn(2, 6, 16), randn(2, 4, 16))


@model
def attention():
    def forward(net, query, memory):
        return net(query, memory, memory, key_padding_mask=memory[..., 0].T > 1)

    net = nn.MultiheadAttention(16, 2, add_bias_kv=True, add_zero_attn=True, kdim=8, vdim=8)
    return Calling(forward, net), (randn(4, 2, 16), randn(6, 2, 8))


def routed(combine):
    """Four experts, of which `combine(experts, x, weights, chosen)` applies two to each row."""

    def forward(gate, experts, x):
        return combine(experts, x, *gate(x).softmax(-1).topk(2))

    experts = nn.ModuleList(nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 8)) for _ in range(4))
    return Calling(forward, nn.Linear(8, 4), experts), (randn(12, 8),)


@model
def router_where():
    def combine(experts, x, weights, chosen):
        y = torch.zeros_like(x)
        for expert, mask in zip(experts, F.one_hot(chosen, 4).permute(2, 1, 0), strict=True):
            rank, row = torch.where(mask)
            y.index_add_(0, row, expert(x[row]) * weights[row, rank, None])
        return y

    return routed(combine)


@model
def router_mask():
    def combine(experts, x, weights, chosen):
        y = torch.zeros_like(x)
        for i, expert in enumerate(experts):
            mask = chosen[:, 0] == i
            y[mask] += expert(x[mask]) * weights[mask, :1]
        return y

    return routed(combine)


@model
def router_sorted():
    def combine(experts, x, weights, chosen):
        order = chosen.flatten().argsort(stable=True)
        groups = x[order // 2].split(chosen.flatten().bincount(minlength=4)[:4].tolist())
        y = torch.cat([expert(group) for expert, group in zip(experts, groups, strict=True)])
        return (y[order.argsort()].view(-1, 2, 8) * weights[..., None]).sum(1)

    return routed(combine)


@model
def router_capacity():
    def combine(experts, x, weights, chosen):
        mask = F.one_hot(chosen[:, 0], 4)
        place = mask.cumsum(0) * mask
        dispatch = F.one_hot(place.clamp(max=4), 5)[..., 1:4].float()
        slots = torch.einsum("tec,td->ecd", dispatch, x)
        y = torch.stack([expert(rows) for expert, rows in zip(experts, slots, strict=True)])
        return torch.einsum("tec,t,ecd->td", dispatch, weights[:, 0], y)

    return routed(combine)


def write(name, folder):
    torch.manual_seed(0)
    module, inputs = MODELS[name]()
    module.eval()
    with torch.no_grad():
        outputs = pytree.tree_leaves(module(*inputs))
    tensors = {f"input.{i}": x for i, x in enumerate(inputs)} | {f"output.{i}": y for i, y in enumerate(outputs)}

    def save(program, stem):
        torch.export.save(program, folder / f"{stem}.pt2")
        save_file({key: x.contiguous().clone() for key, x in tensors.items()}, folder / f"{stem}.safetensors")

    program = torch.export.export(module, inputs)
    save(program, name)
    if name in CORE:
        save(program.run_decompositions(), f"{name}_core")
    if name in DYNAMIC:
        shapes = torch.export.ShapesCollection()
        shapes[inputs[0]] = {DYNAMIC[name]: torch.export.Dim.AUTO}
        save(torch.export.export(module, inputs, dynamic_shapes=shapes), f"{name}_dynamic")


def main(folder, pattern=""):
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    Path(folder).mkdir(parents=True, exist_ok=True)
    failed = False
    for name in filter(re.compile(pattern).search, MODELS):
        try:
            write(name, Path(folder))
            print("ok  ", name, flush=True)
        except Exception as error:  # The libraries change often, and one model should not cost the others.
            print("FAIL", name, f"{type(error).__name__}: {str(error)[:300]}", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
