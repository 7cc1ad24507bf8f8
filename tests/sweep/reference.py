"""Plain loops over a transformers network: a sentence and a token at a time, and no wuglab."""

import copy
import inspect
import math
import re
from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode

from sweep import tiny

_OUTPUT = re.compile(
    r"\.(c_proj|o_proj(\.linear)?|out_proj|out_lin|dense|o|Wo|o_net|out|wo|attn_sub_norm)$"
)
_SOFTMAX = (torch.softmax, torch.Tensor.softmax, torch.nn.functional.softmax)


class Reference:
    def __init__(self, kind, network):
        self.kind, self.network, self.tokenizer = kind, network, tiny.tokenizer(kind)
        self.attended = {}

    def ids(self, text):
        """Word i is token i + 1."""
        ids = self.tokenizer(text)["input_ids"]
        return ids if self.kind == "masked" else [self.tokenizer.bos_token_id, *ids]

    def run(self, ids, **options):
        if self.kind == "causal":
            options["use_cache"] = False
        ids = torch.tensor([ids])
        return self.network(input_ids=ids, attention_mask=torch.ones_like(ids), **options)

    def question(self, ids, token):
        """What the network may see to predict this token, and where its answer is."""
        if self.kind == "causal":
            return ids[:token], token - 1
        return [*ids[:token], self.tokenizer.mask_token_id, *ids[token + 1 :]], token

    def bits(self, ids, token):
        """The surprisal of every possible token at this place."""
        seen, place = self.question(ids, token)
        return -self.run(seen).logits[0, place].double().log_softmax(-1) / math.log(2)

    @torch.no_grad()
    def word(self, text, index):
        ids, token = self.ids(text), index % len(text.split()) + 1
        return self.bits(ids, token)[ids[token]].item()

    def stepped(self, text, lr):
        """A copy after a step of clipped SGD. A masked model has each word hidden in turn."""
        twin, ids = Reference(self.kind, copy.deepcopy(self.network)), self.ids(text)
        tokens = range(1, len(text.split()) + 1)
        loss = sum(twin.bits(ids, t)[ids[t]] for t in tokens) * math.log(2) / len(tokens)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(twin.network.parameters(), 0.25)
        torch.optim.SGD(twin.network.parameters(), lr=lr).step()
        return twin

    @torch.no_grad()
    def attention(self, ids):
        """By layer, (head, from, to): transformers' own weights, numbered by where they arose."""
        if tuple(ids) in self.attended:
            return self.attended[tuple(ids)]
        with _Softmaxes(self.network, len(ids)) as seen:
            given = self.run(ids, output_attentions=True).attentions
        shape = (1, tiny.HEADS, len(ids), len(ids))
        given = [w[0] for w in given if w is not None and w.shape == shape]
        layers = range(len(given)) if len(given) >= tiny.LAYERS else seen.numbers
        return self.attended.setdefault(tuple(ids), dict(zip(layers, given, strict=True)))

    @torch.no_grad()
    def last_word_with(self, text, layer, head, donor=None):
        """With the head's weights set to zero, or to those that it has in the donor."""
        ids, token = self.ids(text), len(text.split())
        seen, _ = self.question(ids, token)
        weights = 0
        if donor is not None:
            weights = self.attention(self.question(self.ids(donor), token)[0])[layer][head]
        call = list(self.attention(ids)).index(layer)
        with _Softmaxes(self.network, len(seen), (call, head, weights)):
            return self.word(text, -1)

    @contextmanager
    def mean_ablated(self, layer, head, text):
        """The head gives its mean over the text's words. Its projection is found by name."""
        found = {
            name: module
            for name, module in self.network.named_modules()
            if re.search(rf"\.{layer}\..*(att|mixer|temporal)|attentions\.{layer}\.", name)
            and _OUTPUT.search(name)
            and not any(module.children())
            and not re.search("vis|audio|image", name)
        }
        projection = found[min(found, key=lambda name: "sub_norm" not in name)]  # BitNet's is first
        caught = []
        with (
            projection.register_forward_pre_hook(lambda _, x: caught.append(x[0])),
            torch.no_grad(),
        ):
            self.run(self.ids(text))
        outputs = caught[0].flatten(0, -2)[1 : len(text.split()) + 1]
        width = outputs.shape[1] // tiny.HEADS
        own = slice(head * width, (head + 1) * width)

        def overwrite(_, inputs):
            changed = inputs[0].clone()
            changed[..., own] = outputs[:, own].mean(0)
            return changed

        with projection.register_forward_pre_hook(overwrite):
            yield


class _Softmaxes(TorchFunctionMode):
    """Notes the layer of each softmax over tokens, and can overwrite a head's in one of them."""

    def __init__(self, network, length, change=(None, None, None)):
        super().__init__()
        self.names = {id(module): name for name, module in network.named_modules()}
        self.length, self.change, self.numbers = length, change, []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if function not in _SOFTMAX or result.dim() < 3 or result.shape[-1] < self.length:
            return result
        if (math.prod(result.shape[:-2]), result.shape[-2]) != (tiny.HEADS, self.length):
            return result
        call, head, weights = self.change
        if call == len(self.numbers):
            result = result.contiguous()
            result.view(tiny.HEADS, self.length, -1)[head] = weights
        self.numbers.append(self._layer())
        return result

    def _layer(self):
        """The number in the name of the outermost numbered module that is running."""
        frame, number = inspect.currentframe(), None
        while frame := frame.f_back:
            if found := re.search(r"\.(\d+)", self.names.get(id(frame.f_locals.get("self")), "")):
                number = int(found[1])
        return number
