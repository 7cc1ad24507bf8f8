"""A tiny random network of any architecture, made by shrinking its default configuration."""

import copy
import re
from functools import cache

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers.models.auto import modeling_auto

ARCHITECTURES = [
    *(("causal", name) for name in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES),
    *(("masked", name) for name in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES),
]
WORDS = re.findall(
    r"\w+",
    "the a this that old young red small man woman dog cat bird child saw heard liked fed met "
    "chased slept ran sang left near with and but today again here there",
)
SPECIALS = {"pad": "<pad>", "bos": "<s>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}
LAYERS, HEADS, WIDTH, ROWS, WINDOW = 3, 4, 32, 64, 48
MOST_PARAMETERS = 3_000_000

# Whole-number settings by name. The first pattern that matches gives the value.
_SIZES = {
    r".*vocab_size.*": ROWS,
    r"(num|n)_(hidden_|decoder_)?(layers?|blocks)|decoder_layers": LAYERS,
    r"depth|(num_)?encoder_layers": 1,
    r".*(key_value|kv|encoder_attention)_heads": 2,
    r"(num|n)_(\w+_)?heads?|(decoder_|swa_num_)?attention_heads": HEADS,
    r"qk_(rope|nope)_head_dim": 4,
    r"(\w+_)?head_(dim|size)|d_head|d_kv|kv_channels": WIDTH // HEADS,
    r"rotary_dim": 4,
    r".*(intermediate|ffn|ff|mlp|inner|expert|moe)_?(hidden_)?(size|dim).*|d_ff|dff|d_inner": 48,
    r"(\w+_)?hidden_(size|dim)|d_model|n_embd|dim|emb_dim|\w*embed(ding)?_\w*(size|dim)": WIDTH,
    r".*_rank|hidden_size_per_layer_input": 8,
    r".*experts_per_tok(en)?|moe_(top_?)?k|top_k_experts|num_selected_experts": 2,
    r"(n|num)_shared_experts|n_groups?|topk_group|mamba_n_groups|num_expert_group": 1,
    r".*experts|zero_expert_num": 4,
    r"max_(position_embeddings|seq_len|target_positions)|n_positions|context_length": WINDOW,
    r"sliding_window(_size)?|window_size|local_attention|attention_(window|chunk)_size": 4,
    r"attention_window|(\w+_)?(state_size|d_state|state_dim)|(mamba_)?chunk_size": 4,
    r"first_k_dense_replace|num_dense_layers": 1,
    r"num_nextn_predict_layers|num_kv_shared_layers": 0,
    r"pad_token_id|pad_index": 0,
    r"(bos|cls|decoder_start)_token_id|bos_index": 1,
    r"(eos|sep)_token_id|eos_index": 2,
}
_NEEDED = re.compile(
    r".*(_token_id|experts|per_tok|value_heads)|head_dim|vocab_size|n_group|topk_group"
)
_NOISE = re.compile(r"drop|jitter")

# What the names alone do not get right.
_MAMBA = {"mamba_n_heads": 8, "mamba_d_head": 8}
_INDEXER = {
    **{"indexer_n_heads": 2, "indexer_kv_heads": 1, "indexer_head_dim": 8},
    **{"indexer_budget": 8, "indexer_compress_ratio": 2},
}
_DOTS = {"per_layer_config": {}, "index_n_heads": 2, "head_dim": 8}
_ZAMBA = {"attention_hidden_size": 2 * WIDTH, "attention_head_dim": 2 * WIDTH // HEADS}
_HYBRID = ["hybrid", "linear_attention", "hybrid"]
_FULL = ["full_attention"] * 2
_BLT_PART = {"hidden_size_global": WIDTH}
_OWN = {
    "bamba": {**_MAMBA, "attn_layer_indices": [0, 2]},
    "bert-generation": {"is_decoder": True},
    "blt": {
        "encoder_hash_byte_group_vocab": ROWS,
        **{"encoder_config": _BLT_PART, "decoder_config": _BLT_PART},
    },
    "cohere_compass_text": {
        "rope_parameters": {
            "full_attention": {
                "rope_type": "default",
                "rope_theta": 1e4,
                "mrope_section": [1, 1, 2],
            }
        }
    },
    "cpmant": {"dim_head": 8, "dim_ff": 48},
    "dbrx": {
        "attn_config": {"rope_theta": 1e4, "clip_qkv": 8.0},
        "ffn_config": {"hidden_size": 32},
    },
    "dots3_note": {
        "text_config": _DOTS,
        "vision_config": {
            "adapter_in_dim": WIDTH,
            "adapter_out_dim": WIDTH,
            "per_layer_config": {},
        },
        "audio_config": {"adapter_input_size": WIDTH, "adapter_out_dim": WIDTH},
    },
    "dots3_note_text": _DOTS,
    "esm": {"mask_token_id": 4},
    "esmc": {"num_key_value_heads": HEADS},
    "funnel": {
        "block_sizes": [2, 1],
        "num_hidden_layers": ...,
        "num_blocks": ...,
        "pad_token_id": None,
    },
    "gemma3n_text": {"intermediate_size": 48},
    "gpt_neo": {"attention_types": [[["global", "local", "global"], 1]]},
    "granitemoehybrid": {**_MAMBA, "layer_types": ["linear_attention", *_FULL]},
    "inkling2_loop_text": {
        "loop_layer_index_start": 1,
        "loop_layer_index_end": 2,
        "n_layers_per_attn_res_block": 1,
    },
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1},
    "kolibri1_1": {"head_dim": 16, "index_num_heads": 2},
    "lfm2": {"layer_types": ["conv", *_FULL]},
    "lfm2_moe": {"layer_types": ["conv", *_FULL]},
    "longcat_flash": {"head_dim": 4},
    "mamba2": {"num_heads": 8},
    "mobilebert": {"intra_bottleneck_size": WIDTH},
    "neomme": {"head_dim": 16},
    "perceiver": {"num_latents": 8, "d_latents": WIDTH, "num_self_attends_per_block": 2},
    **{name: {"text_config": _INDEXER} for name in ["qwen4", "qwen4_exp", "qwen4_moe"]},
    **dict.fromkeys(["qwen4_text", "qwen4_exp_text", "qwen4_moe_text"], _INDEXER),
    "recurrent_gemma": {"lru_width": WIDTH},
    "reformer": {"axial_pos_shape": [6, 8], "axial_pos_embds_dim": [16, 16]},
    "xmod": {"default_language": "en_XX"},
    "youtu": {"pad_token_id": None},  # as in Funnel, loading zeroes that row
    "zamba": {**_ZAMBA, "layers_block_type": _HYBRID},
    "zamba2": {**_ZAMBA, "layers_block_type": _HYBRID, "hybrid_layer_ids": [0, 2]},
    "zaya": {"num_experts_per_tok": 1},
}
# Settings of well-known checkpoints that take another route through their architecture's code.
VARIANTS = {
    ("causal", "bert-generation/encoder"): {"is_decoder": False},
    ("causal", "falcon/alibi"): {"alibi": True, "multi_query": False, "num_kv_heads": HEADS},
    ("causal", "falcon/grouped"): {"new_decoder_architecture": True},
    ("causal", "gpt2/scaled"): {"scale_attn_by_inverse_layer_idx": True},
    ("causal", "mistral/wide"): {"sliding_window": None},
    ("causal", "opt/narrow"): {"word_embed_proj_dim": 16, "do_layer_norm_before": False},
    ("causal", "llama/bidirectional"): {"is_causal": False},
    ("masked", "deberta/relative"): {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    ("masked", "deberta/new-head"): {"legacy": False},
    ("masked", "deberta-v2/relative"): {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    ("masked", "deberta-v2/new-head"): {"legacy": False},
    ("masked", "albert/groups"): {"num_hidden_groups": LAYERS},
}


@cache
def tokenizer(kind):
    """A word is a token. A masked model's text stands between two special tokens."""
    tokens = [*SPECIALS.values(), *(f"▁{word}" for word in WORDS), "s", "ed"]
    backend = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, unk_token="<unk>"))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    if kind == "masked":
        backend.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 1))
    specials = {f"{name}_token": token for name, token in SPECIALS.items()}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **specials)


def network(kind, name):
    """With its whole configuration. Every weight is random, so that no zero hides a mistake."""
    auto = getattr(transformers, f"AutoModelFor{kind.title()}LM")
    variant, name = VARIANTS.get((kind, name), {}), name.partition("/")[0]
    default = transformers.AutoConfig.for_model(name)
    settings = _shrunk(default)
    if kind == "causal" and ("masked", name) in ARCHITECTURES:
        settings["causal" if name == "xlm" else "is_decoder"] = True
    settings = _merged(settings, _OWN.get(name, {}) | variant)
    config = type(default)(**settings)
    with torch.device("meta"):
        size = auto.from_config(copy.deepcopy(config)).num_parameters()
    if size > MOST_PARAMETERS:
        raise ValueError(f"it still has {size:,} parameters")
    torch.manual_seed(0)
    built = auto.from_config(copy.deepcopy(config), attn_implementation="eager").float().eval()
    with torch.no_grad():
        for weight in built.parameters():
            if weight.dim() > 1:
                weight.normal_(std=0.2)
            elif weight.is_floating_point():
                weight.add_(0.1 * torch.randn_like(weight))
    return built, config


def saved(kind, name, folder):
    built, config = network(kind, name)
    built.save_pretrained(folder)
    tokenizer(kind).save_pretrained(folder)
    if built.config.model_type != config.model_type:  # the text part of a multimodal checkpoint
        config.save_pretrained(folder)
    return built


def _shrunk(config, layers=LAYERS):
    settings = {}
    for key, value in config.to_dict().items():
        part = getattr(config, key, None) if isinstance(value, dict) else None
        if isinstance(part, transformers.PreTrainedConfig):
            settings[key] = _shrunk(part, layers if key == "text_config" else 1)
            if "model_type" in value:
                settings[key]["model_type"] = value["model_type"]
        elif type(value) is float and _NOISE.search(key):
            settings[key] = 0.0
        elif type(value) is int or (value is None and _NEEDED.fullmatch(key)):
            for pattern, size in _SIZES.items():
                if re.fullmatch(pattern, key):
                    settings[key] = layers if "layers?" in pattern else size
                    break
        elif _for_each_layer(value, config):
            kinds = list(dict.fromkeys(value))
            settings[key] = [kinds[layer % len(kinds)] for layer in range(layers)]
    if "kv_lora_rank" in settings:  # latent attention has a key for each head
        settings |= {"num_key_value_heads": HEADS, "v_head_dim": 8}
        settings.pop("head_dim", None)
        settings.pop("qk_head_dim", None)
    return settings


def _for_each_layer(value, config):
    layers = getattr(config, "num_hidden_layers", None)
    return (
        isinstance(value, list)
        and len(value) == layers
        and all(isinstance(x, str | int | float) for x in value)
    )


def _merged(settings, own):
    """`...` leaves a setting at its default."""
    for key, value in own.items():
        if value is ...:
            settings.pop(key, None)
        elif isinstance(value, dict) and isinstance(settings.get(key), dict):
            _merged(settings[key], value)
        else:
            settings[key] = value
    return settings
