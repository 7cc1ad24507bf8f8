"""`wuglab.load`: a model by its name, or one that the caller already holds."""

import os
from pathlib import Path
from typing import Any

from wuglab.errors import WuglabError
from wuglab.models.model import Model
from wuglab.models.spec import model_spec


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
    if not isinstance(model, str | os.PathLike | Model):
        from wuglab.models.transformer.loading import is_transformer, wrap

        if is_transformer(model):
            return wrap(model, tokenizer, device, dtype)
    if tokenizer is not None:
        raise WuglabError("`tokenizer` goes with a transformers model, not with a model's name.")
    spec = model_spec(
        model, {"device": device, "dtype": dtype, "trust_remote_code": trust_remote_code}
    )
    return spec.load()
