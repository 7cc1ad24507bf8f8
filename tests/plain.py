"""Slow, obvious twins of the fast paths: one sentence at a time, through transformers alone."""

import copy
import math
import re
from unittest import mock

import pandas as pd
import torch

BIT = math.log(2)


def table(*sentences, **columns):
    return pd.DataFrame({"sentence": sentences, **columns})


def with_start(model, text):
    tokenizer = model.tokenizer
    encoded = tokenizer(
        text, add_special_tokens=False, return_offsets_mapping=True, split_special_tokens=True
    )
    return [tokenizer.bos_token_id, *encoded["input_ids"]], encoded["offset_mapping"]


@torch.no_grad()
def log_probabilities(model, ids):
    return model.network(torch.tensor([ids])).logits[0].double().log_softmax(-1)


def word_of_each_token(text, offsets):
    ends = [word.end() for word in re.finditer(r"\S+", text)]
    return [next(i for i, end in enumerate(ends) if end > start) for start, _ in offsets]


def causal_words(model, text, correction=True):
    ids, offsets = with_start(model, text)
    log_ps = log_probabilities(model, ids)
    spaced = torch.zeros(log_ps.shape[1], dtype=torch.bool)
    spaced[[i for token, i in model.tokenizer.get_vocab().items() if token[0] in "Ġ▁ "]] = True
    boundary = spaced.clone()
    boundary[model.tokenizer.eos_token_id] = True
    owners, words = word_of_each_token(text, offsets), []
    for word in range(len(text.split())):
        places = [i for i, owner in enumerate(owners) if owner == word]
        log_p = sum(log_ps[i, ids[i + 1]] for i in places)
        if correction:
            opening = boundary if spaced[ids[places[0] + 1]] else ~spaced
            log_p += log_ps[places[-1] + 1, boundary].logsumexp(0)
            log_p -= log_ps[places[0], opening].logsumexp(0)
        words.append(-log_p.item() / BIT)
    return words


def masked_words(model, text, mask_word=True):
    encoded = model.tokenizer(text, return_offsets_mapping=True, split_special_tokens=True)
    ids, pieces = encoded["input_ids"], encoded.word_ids()
    words = [0.0] * len(text.split())
    for place, owner in enumerate(word_of_each_token(text, encoded["offset_mapping"][1:-1]), 1):
        hidden = list(ids)
        for later in range(place, len(ids)):
            if later == place or (mask_word and pieces[later] == pieces[place]):
                hidden[later] = model.tokenizer.mask_token_id
        words[owner] -= log_probabilities(model, hidden)[place, ids[place]].item() / BIT
    return words


def words(model, *texts):
    score = causal_words if model.kind == "causal" else masked_words
    return [value for text in texts for value in score(model, text)]


@torch.no_grad()
def token_attention(model, text):
    """(layer, head, from, to), and each token's characters."""
    encoded = model.tokenizer(text, return_offsets_mapping=True)
    # transformers rounds float64 scores to float32 here, which Pythia's huge ones do not survive.
    with mock.patch("torch.nn.functional.softmax", lambda x, dim, **_: x.softmax(dim)):
        outputs = model.network(torch.tensor([encoded["input_ids"]]), output_attentions=True)
    return torch.cat(outputs.attentions), encoded["offset_mapping"]


def adaptation_losses(model, texts, lr):
    """Each text's mean surprisal in bits before the step on it, and the network afterwards."""
    network, losses = copy.deepcopy(model.network), []
    optimiser = torch.optim.SGD(network.parameters(), lr=lr)
    for text in texts:
        ids = torch.tensor(with_start(model, text)[0])
        loss = torch.nn.functional.cross_entropy(network(ids[None]).logits[0, :-1], ids[1:])
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.25)
        optimiser.step()
        losses.append(loss.item() / BIT)
    return losses, network
