"""Ask KenLM and IRSTLM, and store their answers beside this file.

Needs KenLM's lmplz and query, and IRSTLM's tlm, on the PATH. From the project's root:

    PYTHONPATH=tests python tests/models/ngram/outside/make.py
"""

import gzip
import json
import re
import subprocess
import tempfile
from pathlib import Path

from made_text import made_sentences

HERE = Path(__file__).parent


def run(*command, text=""):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def lines(sentences):
    return "".join(f"{sentence}\n" for sentence in sentences)


def query(arpa, sentences):
    """KenLM's log10 probability of each word and of each sentence's end."""
    printed = run("query", "-v", "word", str(arpa), text=lines(sentences))
    return [round(float(value), 6) for value in re.findall(r"=\d+ \d (\S+)\t", printed)]


def main(scratch):
    small, held_out, answers = made_sentences(400, seed=0), made_sentences(40, seed=1), {}
    arpa = scratch / "model.arpa"

    marked = scratch / "marked.txt"
    marked.write_text(lines(f"<s> {sentence} </s>" for sentence in small))
    run("tlm", f"-tr={marked}", "-n=4", "-lm=wb", "-bo=yes", f"-o={arpa}")  # prunes singletons
    (HERE / "irstlm.arpa.gz").write_bytes(gzip.compress(arpa.read_bytes(), mtime=0))
    answers["irstlm.arpa.gz"] = query(arpa, held_out)

    for order in (2, 3, 5):
        training = lines(made_sentences(2000, seed=0))
        arpa.write_text(
            run("lmplz", "-o", str(order), "-S", "50M", "-T", str(scratch), text=training)
        )
        answers[f"lmplz -o {order}"] = query(arpa, held_out)
    rows = [f"{json.dumps(name)}: {json.dumps(values)}" for name, values in answers.items()]
    (HERE / "answers.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
