"""Architectures of transformers."""

from collections.abc import Callable

import torch
import transformers
from recipes import Architecture, Config, Keywords, called_by_keyword
from torch import nn, randn


def model(name: str, kind: str, config: Config, inputs: Callable[..., Keywords], **other_sizes: int) -> Architecture:
    def build() -> nn.Module:
        model_class = getattr(transformers, kind)
        return model_class(model_class.config_class(**config)).to(config.get("dtype"))

    return called_by_keyword(name, build, inputs, other_sizes)


def text(batch: int = 2, length: int = 8) -> Keywords:
    return {"input_ids": torch.randint(3, 60, (batch, length))}


def padded_text(batch: int = 2, length: int = 8) -> Keywords:
    lengths = length - 2 * torch.arange(batch)
    return dict(text(batch, length), attention_mask=(torch.arange(length) < lengths[:, None]).long())


def text_pair(length: int = 8) -> Keywords:
    return dict(padded_text(2, length), decoder_input_ids=text(2, 4)["input_ids"])


def pixels(batch: int = 2, height: int = 32, width: int = 32) -> Keywords:
    return {"pixel_values": randn(batch, 3, height, width)}


def waveform(length: int = 400) -> Keywords:
    return {"input_values": randn(2, length)}


def channel() -> Keywords:
    return {"input_values": randn(2, 1, 64)}


ENCODER: Config = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
WORDS: Config = {"vocab_size": 64, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "use_cache": False}
TEXT = ENCODER | WORDS
DECODER = dict(TEXT, num_key_value_heads=1, head_dim=8)
EXPERTS = dict(DECODER, num_experts_per_tok=2, moe_intermediate_size=16)
VISION = dict(ENCODER, image_size=32, patch_size=8)
SEQ2SEQ: Config = {
    "d_model": 16,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
}
SPEECH = dict(
    ENCODER,
    conv_dim=(8, 8),
    conv_stride=(5, 2),
    conv_kernel=(10, 3),
    num_conv_pos_embeddings=8,
    num_conv_pos_embedding_groups=2,
)
BACKBONE: Config = {
    "model_type": "resnet",
    "embedding_size": 8,
    "hidden_sizes": [8, 16],
    "depths": [1, 1],
    "out_features": ["stage2"],
}
STATE_SPACE = dict(WORDS, hidden_size=16, state_size=4, num_hidden_layers=1)

DECODERS = [
    model("bloom", "BloomForCausalLM", dict(WORDS, hidden_size=16, n_layer=1, n_head=2), padded_text, length=11),
    model(
        "deepseek_v3",
        "DeepseekV3ForCausalLM",
        dict(
            TEXT,
            num_key_value_heads=2,
            moe_intermediate_size=16,
            n_routed_experts=4,
            n_group=2,
            topk_group=1,
            num_experts_per_tok=2,
            first_k_dense_replace=0,
            kv_lora_rank=8,
            q_lora_rank=8,
            qk_rope_head_dim=4,
            qk_nope_head_dim=4,
            v_head_dim=8,
        ),
        text,
        length=11,
    ),
    model("falcon", "FalconForCausalLM", TEXT, padded_text, batch=3, length=11),
    model("gemma2", "Gemma2ForCausalLM", dict(DECODER, sliding_window=4), text, length=11),
    model("gpt_j", "GPTJForCausalLM", dict(WORDS, n_embd=16, n_layer=1, n_head=2, rotary_dim=4), text, length=11),
    model("gpt_oss", "GptOssForCausalLM", dict(EXPERTS, num_local_experts=4, sliding_window=4), text, length=11),
    model(
        "lfm2",
        "Lfm2ForCausalLM",
        dict(TEXT, num_key_value_heads=1, num_hidden_layers=2, layer_types=["conv", "full_attention"]),
        text,
        length=11,
    ),
    model("llama4", "Llama4ForCausalLM", dict(DECODER, intermediate_size_mlp=32, num_local_experts=2), text),
    model("mamba", "MambaForCausalLM", STATE_SPACE, text),
    model(
        "mamba2",
        "Mamba2ForCausalLM",
        dict(STATE_SPACE, num_heads=4, head_dim=8, n_groups=1, chunk_size=4),
        text,
        batch=3,
    ),
    model("mixtral", "MixtralForCausalLM", dict(DECODER, num_local_experts=4), text, length=11),
    model("qwen2_moe", "Qwen2MoeForCausalLM", dict(EXPERTS, num_experts=4, shared_expert_intermediate_size=16), text),
    model(
        "qwen3_next",
        "Qwen3NextForCausalLM",
        dict(
            EXPERTS,
            num_hidden_layers=2,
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
    model("recurrent_gemma", "RecurrentGemmaForCausalLM", dict(TEXT, num_hidden_layers=3, lru_width=16), text),
    model("rwkv", "RwkvForCausalLM", dict(WORDS, hidden_size=16, num_hidden_layers=2, rescale_every=0), text),
    model("mixtral_bfloat16", "MixtralForCausalLM", dict(DECODER, num_local_experts=4, dtype=torch.bfloat16), text),
    model("mpt", "MptForCausalLM", dict(WORDS, d_model=16, n_heads=2, n_layers=1, max_seq_len=16), padded_text),
    model("granite_moe", "GraniteMoeForCausalLM", dict(DECODER, num_local_experts=4), text),
    model(
        "xglm",
        "XGLMForCausalLM",
        dict(WORDS, d_model=16, ffn_dim=32, num_layers=1, attention_heads=2),
        padded_text,
        length=11,
    ),
]

TEXT_ENCODERS = [
    model("bart", "BartForConditionalGeneration", SEQ2SEQ | WORDS, text_pair, length=11),
    model("convbert", "ConvBertModel", dict(TEXT, embedding_size=16, conv_kernel_size=3), padded_text, length=11),
    model(
        "deberta",
        "DebertaV2Model",
        dict(TEXT, relative_attention=True, position_buckets=4, pos_att_type=["p2c", "c2p"]),
        padded_text,
        length=11,
    ),
    model("fnet", "FNetModel", TEXT, text, length=11),
    model(
        "funnel",
        "FunnelModel",
        dict(WORDS, block_sizes=[1, 1], num_decoder_layers=1, d_model=16, n_head=2, d_head=8, d_inner=32),
        padded_text,
    ),
    model(
        "long_t5",
        "LongT5EncoderModel",
        dict(
            WORDS,
            d_model=16,
            d_kv=8,
            d_ff=32,
            num_layers=1,
            num_heads=2,
            local_radius=2,
            global_block_size=4,
            encoder_attention_type="transient-global",
        ),
        padded_text,
    ),
    model(
        "modernbert",
        "ModernBertModel",
        dict(TEXT, num_hidden_layers=2, local_attention=4, cls_token_id=1, sep_token_id=2),
        padded_text,
        length=11,
    ),
    model(
        "xlnet",
        "XLNetModel",
        {"vocab_size": 64, "d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 32, "use_mems_eval": False},
        padded_text,
        length=11,
    ),
    model("big_bird", "BigBirdModel", dict(TEXT, block_size=2, num_random_blocks=1), lambda: padded_text(2, 16)),
    model(
        "canine",
        "CanineModel",
        dict(ENCODER, num_hash_buckets=32, max_position_embeddings=32, local_transformer_stride=4),
        padded_text,
    ),
    model(
        "prophetnet",
        "ProphetNetModel",
        dict(
            WORDS,
            hidden_size=16,
            encoder_ffn_dim=32,
            decoder_ffn_dim=32,
            num_encoder_layers=1,
            num_decoder_layers=1,
            num_encoder_attention_heads=2,
            num_decoder_attention_heads=2,
        ),
        text_pair,
    ),
    model(
        "reformer",
        "ReformerModel",
        dict(
            WORDS,
            hidden_size=16,
            attention_head_size=8,
            num_attention_heads=2,
            feed_forward_size=32,
            attn_layers=["local"],
            axial_pos_shape=[4, 4],
            axial_pos_embds_dim=[8, 8],
            max_position_embeddings=16,
            local_attn_chunk_length=4,
        ),
        lambda: text(2, 16),
    ),
]

VISION_MODELS = [
    model(
        "clip",
        "CLIPModel",
        {"text_config": TEXT, "vision_config": VISION, "projection_dim": 8},
        lambda: text() | pixels(),
    ),
    model(
        "deformable_detr",
        "DeformableDetrModel",
        dict(SEQ2SEQ, d_model=32, backbone_config=BACKBONE, num_queries=4, num_feature_levels=2),
        pixels,
    ),
    model(
        "detr",
        "DetrForObjectDetection",
        dict(SEQ2SEQ, backbone_config=BACKBONE, num_queries=4),
        pixels,
        height=48,
        width=40,
    ),
    model("dinov2", "Dinov2Model", dict(VISION, image_size=24), pixels, batch=3),
    model(
        "sam",
        "SamVisionModel",
        dict(VISION, num_hidden_layers=2, output_channels=8, window_size=3, global_attn_indexes=[1], mlp_dim=32),
        pixels,
        batch=3,
    ),
    model(
        "segformer",
        "SegformerForSemanticSegmentation",
        {
            "num_encoder_blocks": 2,
            "depths": [1, 1],
            "hidden_sizes": [8, 8],
            "num_attention_heads": [2, 2],
            "sr_ratios": [2, 1],
            "patch_sizes": [7, 3],
            "strides": [4, 2],
            "mlp_ratios": [2, 2],
            "decoder_hidden_size": 8,
        },
        pixels,
        height=48,
        width=40,
    ),
    model(
        "swin2sr",
        "Swin2SRForImageSuperResolution",
        {"image_size": 8, "embed_dim": 8, "depths": [2], "num_heads": [2], "window_size": 4},
        lambda: pixels(2, 8, 8),
    ),
    model(
        "timesformer",
        "TimesformerModel",
        dict(VISION, num_frames=2),
        lambda: {"pixel_values": randn(2, 3, 3, 32, 32)},
    ),
    model("yolos", "YolosForObjectDetection", dict(VISION, image_size=[24, 40], num_detection_tokens=4), pixels),
    model(
        "glpn",
        "GLPNForDepthEstimation",
        {"depths": [1] * 4, "hidden_sizes": [8] * 4, "num_attention_heads": [2] * 4, "decoder_hidden_size": 8},
        pixels,
    ),
    model(
        "mobilevit",
        "MobileViTV2Model",
        {"width_multiplier": 0.125, "n_attn_blocks": [1, 1, 1]},
        lambda: pixels(2, 64, 64),
    ),
    model(
        "owlvit",
        "OwlViTForObjectDetection",
        {"text_config": TEXT, "vision_config": VISION, "projection_dim": 16},
        lambda: text(4) | pixels(),
    ),
    model(
        "superpoint",
        "SuperPointForKeypointDetection",
        {"encoder_hidden_sizes": [4, 4, 8, 8], "decoder_hidden_size": 8, "descriptor_decoder_dim": 8},
        pixels,
    ),
    model(
        "upernet",
        "UperNetForSemanticSegmentation",
        {
            "backbone_config": dict(BACKBONE, out_features=["stage1", "stage2"]),
            "hidden_size": 8,
            "use_auxiliary_head": False,
        },
        pixels,
    ),
    model(
        "vitdet",
        "VitDetModel",
        dict(
            VISION,
            pretrain_image_size=16,
            use_relative_position_embeddings=True,
            window_size=3,
            window_block_indices=[0],
            residual_block_indices=[0],
        ),
        pixels,
    ),
]

SIGNAL_MODELS = [
    model(
        "dac",
        "DacModel",
        {
            "encoder_hidden_size": 4,
            "downsampling_ratios": [2],
            "decoder_hidden_size": 16,
            "n_codebooks": 2,
            "codebook_size": 16,
        },
        channel,
    ),
    model(
        "parakeet",
        "ParakeetEncoder",
        dict(ENCODER, num_mel_bins=16, subsampling_conv_channels=4),
        lambda: {"input_features": randn(2, 32, 16)},
    ),
    model(
        "patchtst",
        "PatchTSTForPrediction",
        {
            "num_input_channels": 2,
            "patch_length": 8,
            "patch_stride": 4,
            "num_hidden_layers": 1,
            "d_model": 16,
            "ffn_dim": 32,
        },
        lambda batch=2: {"past_values": randn(batch, 32, 2)},
        batch=3,
    ),
    model("sew_d", "SEWDModel", dict(SPEECH, position_buckets=8, max_position_embeddings=32), waveform),
    model("wav2vec2", "Wav2Vec2ForCTC", SPEECH, waveform, length=523),
    model("wav2vec2_conformer", "Wav2Vec2ConformerModel", dict(SPEECH, max_source_positions=64), waveform),
    model("wavlm", "WavLMModel", SPEECH, waveform, length=523),
    model(
        "whisper",
        "WhisperForConditionalGeneration",
        dict(SEQ2SEQ, **WORDS, num_mel_bins=8, max_source_positions=10, decoder_start_token_id=1),
        lambda: {"input_features": randn(2, 8, 20), "decoder_input_ids": text(2, 4)["input_ids"]},
    ),
    model(
        "moonshine",
        "MoonshineModel",
        dict(
            WORDS,
            hidden_size=16,
            intermediate_size=32,
            encoder_num_hidden_layers=1,
            decoder_num_hidden_layers=1,
            encoder_num_attention_heads=2,
            decoder_num_attention_heads=2,
            partial_rotary_factor=0.5,
        ),
        lambda length=3000: waveform(length) | {"decoder_input_ids": text(2, 4)["input_ids"]},
        length=4100,
    ),
    model(
        "autoformer",
        "AutoformerModel",
        dict(
            SEQ2SEQ,
            prediction_length=4,
            context_length=8,
            lags_sequence=[1],
            label_length=4,
            moving_average=3,
            scaling="std",
            num_time_features=1,
        ),
        lambda: {
            "past_values": randn(2, 9),
            "past_time_features": randn(2, 9, 1),
            "past_observed_mask": torch.ones(2, 9),
        },
    ),
]

ARCHITECTURES = sorted(DECODERS + TEXT_ENCODERS + VISION_MODELS + SIGNAL_MODELS, key=lambda each: each.name)
