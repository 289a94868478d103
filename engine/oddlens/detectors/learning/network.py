"""A small autoencoder. scikit-learn's networks have no sigmoid output for regression."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from oddlens.arrays import Array

LEARNING_RATE, FIRST_DECAY, SECOND_DECAY, EPSILON = 0.001, 0.9, 0.999, 1e-8


class Network:
    """Tanh layers and a sigmoid output, trained by Adam to reproduce float32 rows in [0, 1]."""

    def __init__(self, mean: Array, hidden: tuple[int, ...], random: np.random.Generator) -> None:
        self._mean = mean.astype(np.float32)
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise((len(mean), *hidden, len(mean)))]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        self.weights, self._gradient, self._first, self._second = np.zeros((4, ends[-1]), np.float32)
        # Views of the flat arrays, each with its biases in the last row.
        self._layers, self._slopes = (
            [part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)]
            for flat in (self.weights, self._gradient)
        )
        for layer in self._layers:
            layer[:-1] = random.uniform(-1, 1, layer[:-1].shape) * np.sqrt(6 / sum(layer.shape))
        # Starting from the mean row leaves the few steps of a small class for learning its shape.
        start = np.clip(mean, 0.001, 0.999)
        self._layers[-1][-1] = np.log(start / (1 - start))
        self._steps = 0

    def activations(self, rows: Array) -> list[Array]:
        """Of each layer, from the centred input to the output."""
        found = [rows - self._mean]
        for layer in self._layers:
            sums = found[-1] @ layer[:-1]
            sums += layer[-1]
            if layer is self._layers[-1]:
                sums *= 0.5
            found.append(np.tanh(sums, out=sums))
        # The sigmoid by way of tanh, which cannot overflow.
        found[-1] += 1
        found[-1] *= 0.5
        return found

    def gradient(self, rows: Array) -> Array:
        """Of half the squared error per row, by `weights`."""
        *inputs, output = self.activations(rows)
        error = output - rows
        error *= output
        error *= np.subtract(1, output, out=output)
        ones = np.ones(len(rows), np.float32)
        for at in reversed(range(len(inputs))):
            np.matmul(inputs[at].T, error, out=self._slopes[at][:-1])
            np.matmul(ones, error, out=self._slopes[at][-1])
            if at:
                error = error @ self._layers[at][:-1].T
                error *= 1 - np.square(inputs[at])
        self._gradient /= len(rows)
        return np.asarray(self._gradient)

    def learn(self, rows: Array) -> None:
        gradient = self.gradient(rows)
        self._steps += 1
        self._first += (1 - FIRST_DECAY) * (gradient - self._first)
        self._second += (1 - SECOND_DECAY) * (np.square(gradient) - self._second)
        rate = LEARNING_RATE * (1 - SECOND_DECAY**self._steps) ** 0.5 / (1 - FIRST_DECAY**self._steps)
        self.weights -= rate * self._first / (np.sqrt(self._second) + EPSILON)
