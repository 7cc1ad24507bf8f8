"""Warnings, which also go into the report."""

import warnings

import wuglab


def warn(message: str) -> None:
    warnings.warn(message, wuglab.WuglabWarning, stacklevel=2)
