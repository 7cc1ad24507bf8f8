"""Every command that runs a model keeps its tensors on that model's device.

Internal names mock the devices, and plant faults on them.
"""

import base64
import inspect
import re
from pathlib import Path

import families
import made_responses
import made_suites
import numpy as np
import pandas as pd
import priming_designs
import pytest
import teaching_designs
import tiny_models
import torch
import word_models
from internals import gpus_to_share
from made_trees import random_treebank
from plain import table
from plain_lstm import random_lstm, save_folder
from pretend_gpu import DeviceFault, is_there, pretend_gpu

import wuglab
from wuglab.corpora.training_text import Corpus
from wuglab.experiments.train import experiment
from wuglab.models.attention import word_attention
from wuglab.models.lstm.recipe import LstmRecipe
from wuglab.models.lstm.training import Training
from wuglab.models.spec import model_spec
from wuglab.models.transformer import forward

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")

PAIR = table("The {b:man} saw {a:that}", "The {b:dog} saw {a:that}", item=[1, 1])
GAP, ROLES = table("The man saw ___"), {"head": "all", "source": "a", "target": "b"}


def tuned(model):
    with model.tuned(["the dog saw the man"] * 2, validation=["the man"], epochs=1) as copy:
        return copy.losses["loss"].to_numpy()


def taught(model):
    with model.taught(["The man saw a wug now."], new="wug", steps=2):
        return wuglab.surprisal(table("The wug saw"), model)


def head_search(model):
    return next(word_attention(model, [("We go", [(0, 2), (3, 5)])]))[1]


def untrained(model):
    return wuglab.surprisal(PAIR, model_spec(model, {}).untrained(1).load())


def viewed(model):
    packed = re.search(r'class="weights"[^>]*>([^<]+)', wuglab.view(PAIR, model).html)[1]
    return np.frombuffer(base64.b64decode(packed), "<u2") / 50_000


def matched(model):
    both = pd.concat([PAIR.assign(condition=name) for name in "ab"]).drop(columns="item")
    return wuglab.match(both, model, on="surprisal", items=2, role=ROLES["source"])


# What each needs, and the call.
COMMANDS = {
    "surprisal": ("embed", lambda m: wuglab.surprisal(PAIR, m)),
    "extras": ("embed", lambda m: wuglab.surprisal(PAIR, m, extras=["entropy", "rank"])),
    "check": ("embed", lambda m: wuglab.check(PAIR, m)),
    "match": ("embed", matched),
    "cloze": ("embed", lambda m: wuglab.cloze(GAP, m, candidates="dog,man")),
    "top": ("embed", lambda m: wuglab.cloze(GAP, m, top=1)),
    "embeddings": ("embed", lambda m: m.input_embeddings([1, 2])),
    "estimate": ("embed", lambda m: float(m.tokens_per_second() > 0)),
    "layers": ("layers", lambda m: wuglab.surprisal(PAIR, m, layers="all")),
    "embed": ("layers", lambda m: wuglab.embed(PAIR, m)[1]),
    "adapt": ("adapt", lambda m: wuglab.adapt(PAIR, m, lr=0.1)),
    "untrained": ("adapt", untrained),
    "tune": ("tune", lambda m: tuned(m)[:1]),  # after that, each device has its own dropout
    "taught": ("teach", taught),
    "attention": ("attend", lambda m: wuglab.attention(PAIR, m, **ROLES)),
    "heads": ("attend", head_search),
    "view": ("attend", viewed),
    "entropy": ("attend", lambda m: wuglab.surprisal(PAIR, m, attention=m.can("predict"))),
    "ablate": ("intervene", lambda m: wuglab.surprisal(PAIR, m, ablate="0-1")),
    "mean": ("intervene", lambda m: wuglab.surprisal(PAIR, m, ablate="0-1", ablate_reference=PAIR)),
}
PACKED = {
    "value norms": lambda m: wuglab.attention(PAIR, m, weighting="value-norm", **ROLES),
    "patch": lambda m: wuglab.patch(PAIR, m, head="0-1"),
    "trace": lambda m: wuglab.trace(PAIR, m, **ROLES | {"head": "0-1"}).tables["trace"],
}

TEXT = table(*(f"The {noun} saw a dog." for noun in ("man", "woman", "child", "king", "girl")))
GAPS = pd.read_csv(Path(__file__).parents[2] / "examples/filler_gap.csv").query("item <= 3")
TIMES = {"response": "rt", "group": "text", "order": "position", "reader": "reader"}
TARGETS = wuglab.stimuli("context-priming").groupby(["overlap", "structure"]).head(2)
PAIRS = [("The man is here.", "The man are here."), ("The dog is here.", "The dog are here.")]
# Each command that gives a run: its input, made in the working folder, and its options.
RUNS = {
    "heads": (lambda: random_treebank(Path("trees.conllu"), 12), {"min_instances": 5}),
    "suite": (lambda: made_suites.blimp(Path("pairs.jsonl"), PAIRS), {}),
    "factorial": (lambda: GAPS, {"factor": ["filler", "gap"], "role": "verb"}),
    "trace": (lambda: GAPS.query("gap == 'filled'"), {"role": "verb"}),
    "predict": (made_responses.small, TIMES),
    "prime": (lambda: priming_designs.stimuli(primes=1, tests=2), {"repeats": 1}),
    "teach": (teaching_designs.lessons, {"new": teaching_designs.NEW, "steps": 2}),
    "tune": (lambda: TEXT, {"validation": PAIR, "epochs": 1, "block_size": 16, "out": "tuned"}),
    "study": (lambda: "context-priming", {"stimuli": TARGETS}),
}


def numbers(result):
    return result.select_dtypes("number").to_numpy(float) if hasattr(result, "columns") else result


def saved(family, folder):
    if family in ("lstm", "gru"):
        return save_folder(folder, random_lstm(tied=True, cell=getattr(torch.nn, family.upper())))
    one_layer = {"num_hidden_layers": 1} | ({"word_embed_proj_dim": 32} if family == "opt" else {})
    model = families.model(family, **one_layer)
    return tiny_models.save(folder, model.network, model.tokenizer)


@pytest.mark.parametrize("family", ["bert", "llama", "opt", "lstm", "gru", "custom"])
def test_every_measure_stays_on_the_device_and_gives_the_cpus_numbers(family, tmp_path):
    def results(device):
        if family == "custom":
            model = wuglab.load(word_models.Network().to(device), vocabulary=word_models.WORDS)
        else:
            model = wuglab.load(folder, device=device)
        assert all(is_there(weight) == (device == "mps") for weight in model.network.parameters())
        calls = {name: call for name, (needs, call) in COMMANDS.items() if model.can(needs)}
        calls |= PACKED if family in ("bert", "llama") else {}
        return {name: numbers(call(model)) for name, call in calls.items()}

    folder = family == "custom" or saved(family, tmp_path)
    with pretend_gpu():
        found = results("mps")
    for name, expected in results("cpu").items():
        assert found[name] == pytest.approx(expected, abs=1e-3, nan_ok=True), name


@pytest.mark.parametrize("command", RUNS)
def test_every_run_stays_on_the_device(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wuglab.runs.run.can_draw", lambda: False)  # figures take seconds
    folder, (source, options) = saved("llama", tmp_path / "model"), RUNS[command]
    passes, call = [], forward.call

    def noted(runner, *given, **inputs):
        passes.append(is_there(next(runner.network.parameters())))
        return call(runner, *given, **inputs)

    monkeypatch.setattr(forward, "call", noted)
    with pretend_gpu():
        run = getattr(wuglab, command)(source(), folder, device="mps", **options)
    assert passes and all(passes)
    assert run.findings and not run.record.get("failed")


def test_no_command_that_takes_a_model_is_left_out():
    functions = {name: getattr(wuglab, name) for name in wuglab.__all__}
    taking = {
        name
        for name, function in functions.items()
        if inspect.isfunction(function)
        and {"model", "models"} & {*inspect.signature(function).parameters}
    }
    assert taking - {*COMMANDS, *PACKED, *RUNS} == {"load", "rerun"}  # rerun calls the others


def test_training_stays_on_the_device(tmp_path):
    ids = np.r_[0, np.random.default_rng(0).integers(len(word_models.WORDS), size=60), 0]
    corpus = Corpus("made", word_models.WORDS, ids, ids, {})

    def losses(device, epochs):
        (folder := tmp_path / device).mkdir(exist_ok=True)
        recipe = LstmRecipe(hidden=4, epochs=epochs, samples=8, block_size=4, batch_size=8)
        return Training(corpus, recipe, 0, device).run(folder, folder / "lstm", print)

    for epochs in (1, 2):  # the second resumes from the first
        with pretend_gpu():
            found = losses("mps", epochs)
        pd.testing.assert_frame_equal(found, losses("cpu", epochs), atol=1e-3)


def test_repeats_of_a_training_keep_to_the_device_that_was_named(monkeypatch, tmp_path):
    monkeypatch.setattr("wuglab.models.devices.visible_gpus", lambda: ["0", "1"])
    monkeypatch.setattr("wuglab.models.devices.choose_device", torch.device)
    monkeypatch.setattr(experiment, "execute", lambda plan, options: gpus_to_share(plan.units))
    text = pd.DataFrame({"sentence": [f"the {w} saw a dog" for w in word_models.WORDS[6:]] * 3})
    how = {"repeats": 2, "validation": text[:1], "out": tmp_path}
    assert wuglab.train(text, **how) == ["0", "1"]
    assert wuglab.train(text, device="cuda:1", **how) == []


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda states: states + torch.zeros(states.shape), "two devices"),
        (lambda states: torch.ones(9, 2)[states.argmax(1) % 9], "two devices"),
        (lambda states: states.double().float(), "float64"),
        (lambda states: torch.from_numpy(states.numpy()), "NumPy"),
    ],
)
def test_a_planted_fault_is_caught(causal_folder, monkeypatch, fault, message):
    with pretend_gpu():
        model, sound = wuglab.load(causal_folder, device="mps"), forward.states
        wuglab.surprisal(PAIR, model)
        monkeypatch.setattr(forward, "states", lambda *given: fault(sound(*given)))
        with pytest.raises(DeviceFault, match=message):
            wuglab.surprisal(PAIR, model)


def test_float64_keeps_off_apples_gpus(causal_folder, monkeypatch):
    monkeypatch.setattr("torch.accelerator.current_accelerator", lambda **_: torch.device("mps"))
    with pretend_gpu():
        for dtype, is_on_gpu in [("float32", True), ("float64", False)]:
            network = wuglab.load(causal_folder, dtype=dtype).network
            assert is_there(next(network.parameters())) == is_on_gpu
    with pytest.raises(wuglab.WuglabError, match="cannot compute in float64"):
        wuglab.load(causal_folder, device="mps", dtype="float64")
