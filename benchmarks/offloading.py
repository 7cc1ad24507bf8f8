"""A model under a cap on its memory, beside the same model whole. Linux only.

python benchmarks/offloading.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

MODEL, CAP = "EleutherAI/pythia-410m", "300MB"
SENTENCES = ["While she dressed the baby cried.", "The horse raced past the barn fell."]


def own_megabytes(process):
    """Pages of a mapped file do not count: the system drops them when it needs the room."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if "RssAnon" in line), 0) / 1024


def score(folder, *flags):
    command = ["surprisal", folder / "in.csv", "-m", MODEL, "-o", folder / "out.csv", *flags]
    process, peak = subprocess.Popen([sys.executable, "-m", "wuglab", *command]), 0
    while process.poll() is None:
        peak = max(peak, own_megabytes(process))
        time.sleep(0.02)
    if process.returncode:
        sys.exit("The command failed.")
    return pd.read_csv(folder / "out.csv")["surprisal"], peak


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        pd.DataFrame({"sentence": SENTENCES}).to_csv(Path(name, "in.csv"), index=False)
        whole, most = score(Path(name))
        capped, least = score(Path(name), "--max-memory", CAP)
    gap = (whole - capped).abs().max()
    print(f"{MODEL}: {most:.0f} MB whole, {least:.0f} MB at {CAP}. They differ by {gap:.0e} bits.")
