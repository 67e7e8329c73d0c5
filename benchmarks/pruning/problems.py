"""Things to tune. Each has reals in [0, 1], and a curve that yields a loss after each epoch."""
import math
import random
from dataclasses import dataclass
from functools import cache
from typing import Any, Callable, Iterator

EPOCHS = 32


@dataclass
class Problem:
    size: int
    curve: Callable[[list[float], int], Iterator[float]]


def bowl(x: list[float]) -> float:
    """Ripples keep a model from finishing it in a few trials."""
    return sum((k + 1) * (v - 0.2 - 0.15 * k) ** 2 + 0.03 * (1 - math.cos(25 * (v - 0.2 - 0.15 * k)))
               for k, v in enumerate(x))


def synthetic(height: Callable[[list[float]], float], lag: Callable[[list[float]], float], noise: float) -> Problem:
    """Curves that fall by `height` to the bowl, and are half way there after `lag` epochs. Like real
    training, they end with a little noise."""
    def curve(x: list[float], seed: int) -> Iterator[float]:
        dice = random.Random(seed)
        for epoch in range(1, EPOCHS + 1):
            left = 1 - epoch / EPOCHS
            yield bowl(x) + left * (height(x) * 0.5 ** (epoch / lag(x)) + dice.gauss(0, noise)) + dice.gauss(0, 0.01)
    return Problem(4, curve)


@cache
def digits() -> Any:
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split
    images, labels = load_digits(return_X_y=True)
    return train_test_split(images / 16, labels, train_size=500, test_size=500, random_state=0)


def network(x: list[float], seed: int) -> Iterator[float]:
    """The log loss of scikit-learn's MLPClassifier on handwritten digits that it was not trained on."""
    import numpy as np
    from sklearn import config_context
    from sklearn.neural_network import MLPClassifier
    train, test, train_labels, test_labels = digits()
    model = MLPClassifier(hidden_layer_sizes=[round(8 * 8 ** x[0])], solver='sgd', batch_size=round(32 * 8 ** x[1]),
                          learning_rate_init=1e-4 * 1e4 ** x[2], momentum=1 - 0.01 ** x[3], alpha=1e-6 * 1e7 ** x[4],
                          random_state=np.random.RandomState(seed))
    with config_context(assume_finite=True, skip_parameter_validation=True), np.errstate(all='ignore'):
        for _ in range(EPOCHS):
            try:
                model.partial_fit(train, train_labels, classes=np.arange(10))
                chances = model.predict_proba(test)[np.arange(len(test)), test_labels]
                yield float(-np.log(np.maximum(chances, 1e-15)).mean())
            except ValueError:  # the weights have diverged
                yield math.nan


PROBLEMS = {
    'parallel': synthetic(lambda x: 1, lambda x: 4, 0),
    'crossing': synthetic(lambda x: 2 * x[1], lambda x: 1 + 6 * x[2], 0),
    'noisy': synthetic(lambda x: 1, lambda x: 4, 0.1),
    'slow-starters': synthetic(lambda x: 2, lambda x: 1 + 4 / (1 + 3 * bowl(x)), 0),
    'scikit-learn': Problem(5, network),
}
