"""The adaptation step, differentiated without autograd.

For one sentence every weight matrix's gradient has a low rank, so none is ever formed: its norm
comes from its factors, which are then added to the weights in place.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from wuglab.models.kernels import matmul_t, step_product
from wuglab.models.lstm.network import LstmNetwork
from wuglab.models.queries import Example
from wuglab.models.stepping import FactoredGradient, Stepper, errors_of
from wuglab.models.weights import Learning


class LstmStepper(Stepper):
    def __init__(self, network: LstmNetwork, learning: Learning) -> None:
        super().__init__(learning)
        self.network = network
        first, *rest = network.rnn.all_weights
        layers = [[network.encoder.weight, *first], *rest]
        learns = [any(weight in learning for weight in layer) for layer in layers]
        self._lowest = [*learns, True].index(True)  # where the backward pass stops

    @torch.no_grad()
    def loss(self, example: Example) -> float:
        return -self._read(example)[-1][example.places, example.targets].mean().item()

    @torch.no_grad()
    def step(self, example: Example, lr: float) -> tuple[float, Tensor]:
        encoder, decoder = self.network.encoder, self.network.decoder
        ids, layers, log_ps = self._read(example)
        errors = errors_of(log_ps, example)
        top = layers[-1].outputs[1:]
        matrices: dict[Tensor, FactoredGradient] = defaultdict(FactoredGradient)
        matrices[decoder.weight].products.append((errors, top[: len(errors)]))
        biases: dict[Tensor, Tensor] = {decoder.bias: errors.sum(0)}
        if reached := layers[self._lowest :]:
            above = torch.zeros_like(top)
            above[: len(errors)] = step_product(errors, decoder.weight.T)
        for layer in reversed(reached):
            to_gates = layer.backward(above)
            matrices[layer.from_below].products.append((to_gates, layer.inputs))
            matrices[layer.from_before].products.append((to_gates, layer.outputs[:-1]))
            biases |= dict.fromkeys(layer.biases, to_gates.sum(0))
            above = to_gates @ layer.from_below
        if encoder.weight in self.learning:
            matrices[encoder.weight].lookups.append((ids, above))
        self.descend(matrices, biases, lr)
        return -log_ps[example.places, example.targets].mean().item(), log_ps

    def _read(self, example: Example) -> tuple[Tensor, list["_Layer"], Tensor]:
        decoder = self.network.decoder
        ids = torch.tensor(example.ids[0], device=decoder.weight.device)
        below, layers = self.network.encoder.weight[ids], []
        for weights in self.network.rnn.all_weights:
            layers.append(_Layer(weights, below))
            below = layers[-1].outputs[1:]
        return ids, layers, step_product(below, decoder.weight).add_(decoder.bias).log_softmax(1)


class _Layer:
    """One layer's pass over a sentence. `outputs` and `cells` start with the zero state."""

    def __init__(self, weights: Sequence[Tensor], inputs: Tensor) -> None:
        self.from_below, self.from_before, *self.biases = weights
        self.inputs = inputs  # [time, unit]
        units = self.from_before.shape[1]
        flat = matmul_t(inputs, self.from_below, self.biases[0] + self.biases[1])
        self.gates = flat.view(-1, 4, units)  # [time, (input, forget, candidate, output), unit]
        self.outputs, self.cells = inputs.new_zeros(2, len(inputs) + 1, units)
        outputs, cells = self.outputs.unbind(), self.cells.unbind()
        steps = zip(flat, *self.gates.unbind(1), strict=True)
        for t, (gates, input_gate, forget_gate, candidate, output_gate) in enumerate(steps):
            gates.addmv_(self.from_before, outputs[t])
            candidate_tanh = candidate.tanh()
            gates.sigmoid_()
            candidate.copy_(candidate_tanh)
            torch.addcmul(forget_gate * cells[t], input_gate, candidate, out=cells[t + 1])
            torch.mul(output_gate, cells[t + 1].tanh(), out=outputs[t + 1])

    def backward(self, to_outputs: Tensor) -> Tensor:
        """The gradient of the gates' inputs, [time, 4 * unit]."""
        input_gate, forget_gate, candidate, output_gate = self.gates.unbind(1)
        cells_tanh = self.cells[1:].tanh()
        to_gates = self.gates * (1 - self.gates)
        to_gates[:, 2] = 1 - candidate.square()
        to_gates *= torch.stack([candidate, self.cells[:-1], input_gate, cells_tanh], 1)
        through_cell, flat = output_gate * (1 - cells_tanh.square()), to_gates.flatten(1)
        to_cell, later = torch.zeros_like(cells_tanh[0]), torch.zeros_like(flat[0])
        columns = (to_outputs, through_cell, forget_gate, to_gates[:, :3], to_gates[:, 3], flat)
        back, steps = self.from_before.T, list(zip(*columns, strict=True))
        for above, through, forget, to_first_gates, to_output_gate, whole in reversed(steps):
            to_output = torch.addmv(above, back, later)
            to_first_gates.mul_(to_cell.addcmul_(to_output, through))
            to_output_gate.mul_(to_output)
            to_cell.mul_(forget)
            later = whole
        return flat
