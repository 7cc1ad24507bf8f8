"""Whole commands, with starting up: one sentence beside a plain script, and the demo twice.

python benchmarks/small_jobs.py [sentence] [demo]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import GPT2, describe_machine, show_ratio, timed

SENTENCE = "While she dressed the baby cried."
SCRIPT = f"""
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained({GPT2!r})
model = AutoModelForCausalLM.from_pretrained({GPT2!r})
ids = tokenizer(tokenizer.bos_token + {SENTENCE!r}, return_tensors="pt").input_ids[0]
with torch.no_grad():
    log_ps = model(ids[None]).logits[0, :-1].log_softmax(-1)
print(-log_ps[range(len(ids) - 1), ids[1:]])
"""


def seconds(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return timed(lambda: subprocess.run(command, capture_output=True, check=True))[0]


def sentence(folder):
    (table := folder / "one.csv").write_text(f"sentence\n{SENTENCE}\n")
    commands = [("-c", SCRIPT), ("-m", "wuglab", "surprisal", table, "-m", GPT2)]
    rounds = [[seconds(*command) for command in commands] for _ in range(3)]
    show_ratio("One sentence, GPT-2", "a script", *map(min, zip(*rounds, strict=True)))


def demo(folder):
    first, again = (seconds("-m", "wuglab", "study", "encapsulation", "-o", folder) for _ in "12")
    print(f"The demo: {first:.1f} s, and again {again:.1f} s, {again / first:.0%} of that.")


if __name__ == "__main__":
    describe_machine()
    for name in sys.argv[1:] or ["sentence", "demo"]:
        with tempfile.TemporaryDirectory() as folder:
            {"sentence": sentence, "demo": demo}[name](Path(folder))
