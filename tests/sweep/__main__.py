"""Run the sweep: `python -m sweep RESULTS.json [ARCHITECTURE...] [--again]`."""

import argparse
import json
import multiprocessing
import re
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import pytest
import transformers

import wuglab
from sweep import tiny
from sweep.checks import CHECKS, TEXT
from sweep.reference import Reference

SECONDS = 120  # for each architecture


def outcome(work, *arguments):
    try:
        work(*arguments)
    except wuglab.WuglabError as error:
        return f"refused: {error}"
    except (Exception, pytest.fail.Exception) as error:
        return f"WRONG: {_described(error)}"
    return "right"


def examine(kind, name, folder):
    """An outcome for each check, or just one for a network that is not built or not loaded."""
    try:
        plain = Reference(kind, tiny.saved(kind, name, folder))
    except Exception as error:
        return {"load": f"not built: {_described(error)}"}
    loaded = []
    loading = outcome(lambda: loaded.append(wuglab.load(folder)))
    if (running := outcome(plain.word, TEXT, -1)) != "right":
        # The tiny configuration may be at fault, so a refusal proves nothing.
        verdict = "not built" if loading.startswith("refused") else "WRONG"
        return {"load": f"{verdict}: the plain loop fails: {running.removeprefix('WRONG: ')}"}
    if not loaded:
        return {"load": loading}
    (model,) = loaded
    if model.tokenizer.encode(TEXT) != plain.tokenizer.encode(TEXT):  # Qwen's class is forced on it
        model = wuglab.load(model.network, tokenizer=plain.tokenizer)
    found = {title: outcome(check, model, plain) for title, check in CHECKS.items()}
    return {"load": loading} | found


def in_own_process(kind, name):
    """Forked, so that torch is imported once, and a crash or a hang costs one architecture."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        child = context.Process(target=lambda: sender.send(examine(kind, name, folder)))
        child.start()
        sender.close()
        try:
            found = receiver.recv() if receiver.poll(SECONDS) else {"load": "WRONG: too slow"}
        except EOFError:
            found = {"load": "WRONG: the process crashed"}
        child.kill()
        child.join()
    return {check: text.replace(folder, "it") for check, text in found.items()}


def summarise(results):
    for check in ("load", *CHECKS):
        texts = {name: found[check] for name, found in results.items() if check in found}
        counts = Counter(text.partition(":")[0] for text in texts.values())
        print(f"\n{check}: " + ", ".join(f"{n} {verdict}" for verdict, n in counts.most_common()))
        for text in sorted(set(texts.values()) - {"right"}):
            names = [name for name in texts if texts[name] == text]
            print(f"  {text}\n      {', '.join(names) if len(names) < 30 else len(names)}")


def _described(error):
    frames = traceback.extract_tb(error.__traceback__)
    place = [frame for frame in frames if not re.search("numpy|pytest|torch/", frame.filename)][-1]
    text = " ".join(str(error).split())[:200]
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {text}"


def _failed(found):
    return any(text.startswith(("WRONG", "not built")) for text in found.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--again", action="store_true", help="only what is missing or failed")
    asked = parser.parse_args()
    partial = asked.results.exists() and (asked.again or asked.names)
    results = json.loads(asked.results.read_text()) if partial else {}
    asked.results.parent.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:  # imports what every child would
        examine("causal", "gpt2", folder)
    for kind, name in [*tiny.ARCHITECTURES, *tiny.VARIANTS]:
        title = f"{name} ({kind})"
        if asked.names and name not in asked.names:
            continue
        if asked.again and title in results and not _failed(results[title]):
            continue
        results[title] = in_own_process(kind, name)
        asked.results.write_text(json.dumps(results, indent=1))
        print(
            title, *dict.fromkeys(t.partition(":")[0] for t in results[title].values()), flush=True
        )
    summarise(results)
    return any(text.startswith("WRONG") for found in results.values() for text in found.values())


if __name__ == "__main__":
    sys.exit(main())
