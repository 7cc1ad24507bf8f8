"""Fine-tuning. `recipe` needs no torch, so plans may import it."""
