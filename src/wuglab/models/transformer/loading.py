"""Opening a Hugging Face model, and saying plainly why one cannot be opened."""

from __future__ import annotations

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from transformers.models.auto import modeling_auto

from wuglab.errors import WuglabError
from wuglab.models.devices import choose_device
from wuglab.models.origin import Origin
from wuglab.models.transformer.model import Transformer, abilities_of, random_copy

_MASKED = transformers.AutoModelForMaskedLM


def abilities(origin: Origin) -> frozenset[str]:
    """From the configuration alone."""
    try:
        config = transformers.AutoConfig.from_pretrained(_source(origin), **_where(origin))
    except Exception as error:
        raise WuglabError(_why_not(origin, error)) from error
    return abilities_of(config, _auto_class(config, origin.label) is _MASKED)


def load(origin: Origin) -> Transformer:
    device = choose_device(origin.device)
    source, where = _source(origin), _where(origin)
    downloading = not Path(source).exists() and _commit(origin, source) is None
    try:
        config = transformers.AutoConfig.from_pretrained(source, **where)
        auto = _auto_class(config, origin.label)
        if downloading:
            logging.getLogger("wuglab").info(f"Downloading {origin.label}. This happens once.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **where)
        network, loading = auto.from_pretrained(
            source,
            dtype=getattr(torch, origin.dtype),
            attn_implementation="eager",
            output_loading_info=True,
            **where,
        )
    except (WuglabError, MemoryError):
        raise
    except Exception as error:  # the hub, JSON, safetensors and tokenizers each have their own
        raise WuglabError(_why_not(origin, error)) from error
    if missing := loading["missing_keys"]:
        raise WuglabError(
            f"{origin.label} lacks weights that predicting words needs, such as {min(missing)}, so "
            "its scores would be random. Use a checkpoint saved as a language model."
        )
    if origin.untrained_seed is not None:
        network = random_copy(network, origin.untrained_seed)
    network = network.to(device).eval()
    return Transformer(origin, network, tokenizer, auto is _MASKED, _commit(origin, source))


def is_transformer(network: Any) -> bool:
    return isinstance(network, transformers.PreTrainedModel)


def wrap(network: Any, tokenizer: Any, device: str | None, dtype: str | None) -> Transformer:
    name = network.name_or_path or type(network).__name__
    if tokenizer is None:
        raise WuglabError("Give the model's tokenizer too: wuglab.load(model, tokenizer=...).")
    origin = Origin(name, None, str(network.device), str(network.dtype).removeprefix("torch."))
    if device not in (None, origin.device) or dtype not in (None, origin.dtype):
        raise WuglabError("wuglab does not change your model. Move it with model.to(...) first.")
    if network.get_output_embeddings() is None:
        raise WuglabError(
            f"{name} cannot predict words. Load it with AutoModelForCausalLM or "
            "AutoModelForMaskedLM."
        )
    masked = _auto_class(network.config, name) is _MASKED
    model = Transformer(origin, network, tokenizer, masked, None)
    model._handed_over = True
    return model


def _source(origin: Origin) -> str:
    return os.path.expanduser(origin.name)  # noqa: PTH111 (Path would rewrite a name's slash)


def _where(origin: Origin) -> dict[str, Any]:
    return {"revision": origin.revision, "trust_remote_code": origin.trust_remote_code}


def _auto_class(config: Any, label: str) -> Any:
    family, own_code = config.model_type, getattr(config, "auto_map", None) or {}
    if not getattr(config, "is_encoder_decoder", False):
        masked = family in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        decoder = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
        if (masked or "AutoModelForMaskedLM" in own_code) and not decoder:
            return _MASKED
        if family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES or own_code:
            return transformers.AutoModelForCausalLM
    raise WuglabError(
        f"{label} is a {family} model. wuglab needs a causal language model, such as "
        "openai-community/gpt2, or a masked one, such as google-bert/bert-base-uncased."
    )


def _commit(origin: Origin, source: str) -> str | None:
    """The commit that a hub name stood for, read off the cache's snapshot folder."""
    found = None
    if not Path(source).exists():
        with suppress(ValueError):  # not a name that the hub allows
            found = try_to_load_from_cache(source, "config.json", revision=origin.revision)
    return Path(found).parent.name if isinstance(found, str) else None


def _why_not(origin: Origin, error: Exception) -> str:
    reason = (str(error).strip() or type(error).__name__).splitlines()[0]
    if "trust_remote_code" in str(error):
        return f"{origin.label} runs code of its own. If you trust it, add --trust-remote-code."
    if Path(origin.name).expanduser().exists():
        return (
            f"Cannot load a model from {origin.name}: {reason} Give a folder written by "
            "save_pretrained, with the tokenizer in it."
        )
    return (
        f"Cannot load the model {origin.label}: there is no such folder, and the Hugging Face hub "
        "did not supply it. Check the name (such as openai-community/gpt2), any @revision and the "
        f"network; a gated model needs `hf auth login`. The reason given: {reason}"
    )
