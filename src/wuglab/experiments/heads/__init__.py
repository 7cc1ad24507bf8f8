"""Which attention heads track which syntactic relations, after Clark et al. (2019)."""
