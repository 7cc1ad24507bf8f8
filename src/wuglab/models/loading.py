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
from wuglab.models.model import Model, random_copy
from wuglab.models.spec import ModelSpec, model_spec


def load(
    model: str | Path | Any,
    *,
    tokenizer: Any = None,
    device: str | None = None,
    dtype: str | None = None,
    trust_remote_code: bool = False,
) -> Model:
    """Open a causal or masked model, given as NAME, NAME@REVISION or a folder.

    The default device is the best one present, and the default dtype is float32. A transformers
    model that you already hold can be given with its `tokenizer`: it is used where and as it is,
    and neither is changed.
    """
    if isinstance(model, transformers.PreTrainedModel):
        return _wrap(model, tokenizer, device, dtype)
    if tokenizer is not None:
        raise WuglabError("`tokenizer` goes with a transformers model, not with a model's name.")
    spec = model_spec(
        model, {"device": device, "dtype": dtype, "trust_remote_code": trust_remote_code}
    )
    return spec.load()


def load_spec(spec: ModelSpec) -> Model:
    device = _device(spec.device)
    source = os.path.expanduser(spec.name)  # noqa: PTH111 (Path would rewrite a name's slash)
    where = {"revision": spec.revision, "trust_remote_code": spec.trust_remote_code}
    downloading = not Path(source).exists() and _commit(spec, source) is None
    try:
        config = transformers.AutoConfig.from_pretrained(source, **where)
        auto = _auto_class(config, spec.label)
        if downloading:
            logging.getLogger("wuglab").info(f"Downloading {spec.label}. This happens once.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **where)
        network, loading = auto.from_pretrained(
            source,
            dtype=getattr(torch, spec.dtype),
            attn_implementation="eager",
            output_loading_info=True,
            **where,
        )
    except (WuglabError, MemoryError):
        raise
    except Exception as error:  # the hub, JSON, safetensors and tokenizers each have their own
        raise WuglabError(_why_not(spec, error)) from error
    if missing := loading["missing_keys"]:
        raise WuglabError(
            f"{spec.label} lacks weights that predicting words needs, such as {min(missing)}, so "
            "its scores would be random. Use a checkpoint saved as a language model."
        )
    if spec.untrained_seed is not None:
        network = random_copy(network, spec.untrained_seed)
    kind = "masked" if auto is transformers.AutoModelForMaskedLM else "causal"
    return Model(spec, network.to(device).eval(), tokenizer, kind, _commit(spec, source))


def _wrap(network: Any, tokenizer: Any, device: str | None, dtype: str | None) -> Model:
    name = network.name_or_path or type(network).__name__
    if tokenizer is None:
        raise WuglabError("Give the model's tokenizer too: wuglab.load(model, tokenizer=...).")
    spec = ModelSpec(name, None, str(network.device), str(network.dtype).removeprefix("torch."))
    if device not in (None, spec.device) or dtype not in (None, spec.dtype):
        raise WuglabError("wuglab does not change your model. Move it with model.to(...) first.")
    if network.get_output_embeddings() is None:
        raise WuglabError(
            f"{name} cannot predict words. Load it with AutoModelForCausalLM or "
            "AutoModelForMaskedLM."
        )
    masked = _auto_class(network.config, name) is transformers.AutoModelForMaskedLM
    model = Model(spec, network, tokenizer, "masked" if masked else "causal", None)
    model._handed_over = True
    return model


def _auto_class(config: Any, label: str) -> Any:
    family, own_code = config.model_type, getattr(config, "auto_map", None) or {}
    if not getattr(config, "is_encoder_decoder", False):
        masked = family in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        decoder = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
        if (masked or "AutoModelForMaskedLM" in own_code) and not decoder:
            return transformers.AutoModelForMaskedLM
        if family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES or own_code:
            return transformers.AutoModelForCausalLM
    raise WuglabError(
        f"{label} is a {family} model. wuglab needs a causal language model, such as "
        "openai-community/gpt2, or a masked one, such as google-bert/bert-base-uncased."
    )


def _device(name: str | None) -> torch.device:
    if name in (None, "auto"):
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).cpu().new_zeros(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise WuglabError(
            f"The device {name!r} is not available here. Use --device cpu, or leave the option out."
        ) from error


def _commit(spec: ModelSpec, source: str) -> str | None:
    """The commit that a hub name stood for, read off the cache's snapshot folder."""
    found = None
    if not Path(source).exists():
        with suppress(ValueError):  # not a name that the hub allows
            found = try_to_load_from_cache(source, "config.json", revision=spec.revision)
    return Path(found).parent.name if isinstance(found, str) else None


def _why_not(spec: ModelSpec, error: Exception) -> str:
    reason = (str(error).strip() or type(error).__name__).splitlines()[0]
    if "trust_remote_code" in str(error):
        return f"{spec.label} runs code of its own. If you trust it, add --trust-remote-code."
    if Path(spec.name).expanduser().exists():
        return (
            f"Cannot load a model from {spec.name}: {reason} Give a folder written by "
            "save_pretrained, with the tokenizer in it."
        )
    return (
        f"Cannot load the model {spec.label}: there is no such folder, and the Hugging Face hub "
        "did not supply it. Check the name (such as openai-community/gpt2), any @revision and the "
        f"network; a gated model needs `hf auth login`. The reason given: {reason}"
    )
