"""How the seeds of one model are named: each by itself, and together."""

import re
from collections.abc import Iterable

BEFORE_SEED = "-seed-"
# An untrained copy has words after its model's name.
_SEED = re.compile(rf"{BEFORE_SEED}\d+[/\\]?(?=$| \()")
_GROUP = re.compile(r" \(\d+ seeds\)")


def seed_name(name: str, repeat: int, repeats: int) -> str:
    return f"{name}{BEFORE_SEED}{repeat}" if repeats > 1 else name


def any_seed_name(name: str) -> str:
    return _SEED.sub(f"{BEFORE_SEED}*", name)


def seed_groups(models: Iterable[str]) -> dict[str, list[str]]:
    """Models that differ only in -seed-N, under a name such as "lstm (3 seeds)"."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for model in dict.fromkeys(models):
        alike.setdefault(tuple(_SEED.split(model, 1)), []).append(model)
    return {
        f" ({len(seeds)} seeds)".join(name): seeds
        for name, seeds in alike.items()
        if len(seeds) > 1
    }


def group_of_each_seed(models: Iterable[str]) -> dict[str, str]:
    return {seed: group for group, seeds in seed_groups(models).items() for seed in seeds}


def is_seed_group(name: str) -> bool:
    return bool(_GROUP.search(name))
