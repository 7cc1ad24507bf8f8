"""The paper's models as defaults, with a way on when one cannot be had."""

from __future__ import annotations

from typing import TYPE_CHECKING

from wuglab.errors import WuglabError
from wuglab.models.spec import ModelSpec
from wuglab.studies.implicit_causality.languages import MULTILINGUAL
from wuglab.studies.request import Request

if TYPE_CHECKING:
    from wuglab.models.model import Model


class _DefaultModel(ModelSpec):
    def load(self) -> Model:
        try:
            return super().load()
        except WuglabError as error:
            raise WuglabError(
                f"The paper's model, {self.label}, cannot be loaded. {error} Or use one that "
                f"knows all four languages: -m {MULTILINGUAL}"
            ) from None


def chosen_models(request: Request, defaults: tuple[str, ...]) -> list[ModelSpec]:
    specs = request.models(*defaults)
    return specs if request.model else [_DefaultModel(**vars(spec)) for spec in specs]
