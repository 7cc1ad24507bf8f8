"""The types of the options that choose a model's layers and heads. They need no pandas."""

from typing import Annotated

from wuglab.flags import Flag
from wuglab.models import layer_names
from wuglab.models.head_names import Heads

Layers = Annotated[
    layer_names.Layers,
    Flag("all|N,...", "0 is the embeddings. Also last, and ranges such as 3-6.", several="commas"),
]
AttentionHeads = Annotated[
    Heads | None,
    Flag(
        "2-8,...",
        "The heads over which --attention sums, as layer-head, both from 0. By default, those of "
        "the last layer.",
        several="commas",
    ),
]
