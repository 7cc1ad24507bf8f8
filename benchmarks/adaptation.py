"""Adapting GPT-2 in float32, beside plain SGD or an older checkout, and with --learn.

    python benchmarks/adaptation.py [OLDER_CHECKOUT]

With a checkout, each version runs in a fresh process, through the public functions alone.
"""

import json
import os
import random
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pandas as pd
import torch

import wuglab

GPT2 = "openai-community/gpt2"  # `harness` is imported late, as it needs this version's wuglab
# On one thread, processor time is the same as wall time, less the waiting for other programs.
clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter


def sentences():
    from wuglab.tables.datasets import data_file

    lines = data_file("relative-clauses", "adapt/list6_orc.txt").read_text().splitlines()
    return [line.strip().capitalize().replace(" .", ".") for line in lines]


def orders():
    """Sixteen orders of one list, so that the frozen scores, which `adapt` adds, take no time."""
    texts = sentences()
    return [random.Random(seed).sample(texts, len(texts)) for seed in range(16)]


def plain(model, texts):
    network = model.network
    original = {name: value.detach().clone() for name, value in network.named_parameters()}
    optimiser = torch.optim.SGD(network.parameters(), lr=0.02)
    for text in texts:
        ids = torch.tensor([[model.tokenizer.bos_token_id, *model.tokenizer.encode(text)]])
        optimiser.zero_grad()
        network(ids, labels=ids).loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.25)
        optimiser.step()
    network.load_state_dict(original, strict=False)


def fast(model, texts, **parts):
    with model.adapted(texts, lr=0.02, **parts):
        pass


def in_fresh_process(adapt):
    adapt(wuglab.load(GPT2, device="cpu"), sentences()[:4])


def beside_plain_sgd():
    from harness import libraries, peak_memory, show_ratio, timed

    model, texts = wuglab.load(GPT2, device="cpu"), sentences()
    for adapt in (plain, fast):
        adapt(model, texts[:2])
    ours = timed(lambda: fast(model, texts), 2)[0]
    for name, library in libraries().items():
        with library():
            theirs = timed(lambda: plain(model, texts))[0]
        show_ratio(f"{len(texts)} steps and restoring", f"plain SGD {name}", theirs, ours)
    theirs, ours = (peak_memory(in_fresh_process, adapt) for adapt in (plain, fast))
    print(f"Peak memory: plain SGD {theirs:.0f} MB, wuglab {ours:.0f} MB.")


def top_layers():
    from harness import show_ratio

    model, texts, seconds = wuglab.load(GPT2, device="cpu"), sentences(), []
    for learn in ("all", "layers:9-11"):
        fast(model, texts[:2], learn=learn)
        started = clock()
        fast(model, texts, learn=learn)
        seconds.append(clock() - started)
    show_ratio(f"{len(texts)} steps on the top three layers", "all layers", *seconds)


def measure(blocks):
    """Each job's seconds, and the peak megabytes by its end, for the wuglab that was imported."""
    model, found = wuglab.load(GPT2, device="cpu"), {"source": wuglab.__file__}
    items = pd.DataFrame({"sentence": blocks}).explode("sentence").reset_index(names="list")
    jobs = {
        "long": lambda: fast(model, list(items["sentence"][:40])),
        "short": lambda: wuglab.adapt(items, model, lr=0.02, reset_by="list"),
    }
    fast(model, blocks[0][:2])
    for name, job in jobs.items():
        started, scores = clock(), job()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        found[name] = clock() - started, peak / (2**20 if sys.platform == "darwin" else 2**10)
    return found | {"scores": scores["adapted_surprisal"].tolist()}


def measure_in(checkout):
    source = checkout.resolve() / "src"
    command, path = [sys.executable, __file__, "--measure"], {"PYTHONPATH": str(source)}
    output = subprocess.check_output(
        command, input=json.dumps(orders()), env=os.environ | path, text=True
    )
    found = json.loads(output.splitlines()[-1])
    if not Path(found["source"]).is_relative_to(source):
        sys.exit(f"Python imported {found['source']}, which is not in {source}.")
    return found


def beside_checkout(older):
    from harness import show_ratio

    if not (older / "src" / "wuglab").is_dir():
        sys.exit(f"{older} is not a checkout of wuglab: it has no src/wuglab.")
    old, new = measure_in(older), measure_in(Path(__file__).parent.parent)
    jobs = {"long": "One adaptation of 40 steps", "short": "Sixteen of 20 steps, by `adapt`"}
    for name, job in jobs.items():
        memory = f"Peak memory: {old[name][1]:.0f} MB and {new[name][1]:.0f} MB."
        show_ratio(job, "older", old[name][0], new[name][0], memory)
    gap = (pd.Series(old["scores"]) - pd.Series(new["scores"])).abs().max()
    print(f"The adapted surprisals of words differ by at most {gap:.5f} bits.")
    steps, job = sum(map(len, orders())), "Only the products, if eight ran side by side"
    show_ratio(job, "older", old["short"][0], steps * products_side_by_side())


def products_side_by_side(together=8, rows=15, rank=146):
    """Seconds a step, if adaptations shared the frozen weights and kept their updates beside them.

    This leaves out all other work, so it is a limit for that design. Eight fill twice the memory,
    and `rank` is the mean number of tokens that an adaptation has already learnt.
    """
    from harness import timed

    from wuglab.models.kernels import _thin_products, _threads

    shapes = [(768, 2304), (768, 768), (768, 3072), (3072, 768)] * 12 + [(768, 50256)]
    weights = [torch.randn(shape) for shape in shapes]
    # Three adaptations' updates, so that they do not stay in the cache.
    updates = [[torch.randn(rank, side) for side in shape] for shape in shapes * 3]
    states = {side: torch.randn(together * rows, side) for shape in shapes for side in shape}
    compiled = _thin_products(os.getpid())

    def shared():
        for weight in weights:
            states[weight.shape[0]] @ weight, states[weight.shape[1]] @ weight.T

    def by_torch(x, first, second):
        return x @ first.T @ second

    def by_numba(x, first, second):
        inner = compiled.times_transpose(x.numpy(), first.numpy(), _threads())
        return compiled.times_matrix(inner, second.numpy(), _threads())

    def own(product):
        for factors in updates:
            for first, second in (factors, factors[::-1]):
                product(states[first.shape[1]][:rows], first, second)

    ways = (by_torch, by_numba) if compiled else (by_torch,)
    fastest = min(timed(partial(own, product), 3)[0] for product in ways)
    return timed(shared, 3)[0] / together + fastest / 3


if __name__ == "__main__":
    if sys.argv[1:] == ["--measure"]:
        print(json.dumps(measure(json.load(sys.stdin))))
    else:
        from harness import describe_machine

        describe_machine()
        beside_checkout(Path(sys.argv[1])) if sys.argv[1:] else beside_plain_sgd()
        top_layers()
