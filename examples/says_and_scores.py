"""What a chat model says about a sentence, beside the probability that it gives it.

python examples/says_and_scores.py [MODEL]
"""

import sys
from pathlib import Path

import pandas as pd

import wuglab

model = wuglab.load(sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct")
items = wuglab.table(Path(__file__).with_name("agreement.csv")).rename(columns={"Text": "sentence"})
texts = wuglab.unmark(items)["text"].tolist()

bits = wuglab.surprisal(items[["sentence"]], model, by="sentence")["surprisal"]

questions = [f"Is this sentence grammatical? Answer Yes or No.\n\n{text}" for text in texts]
asked = pd.DataFrame({"context": questions, "sentence": "___"})
answers = wuglab.cloze(asked, model, candidates="Yes,No", chat=True)
answers = answers.pivot(index="row", columns="candidate", values="probability")

items["surprisal"] = bits.to_numpy()
items["says_yes"] = (answers["Yes"] / answers.sum(axis=1)).to_numpy()
print(items.groupby(["Attractor", "condition"])[["surprisal", "says_yes"]].mean().round(3))
