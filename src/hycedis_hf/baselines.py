"""The paper's baselines that need nothing but the fields. Each learns from `known` and scores `fields`."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit, softmax
from torch import nn

from hycedis_hf.processing_hycedis import PredictedField, log_odds

type Fields = Sequence[PredictedField]


def _character_probabilities(field: PredictedField) -> np.ndarray:
    steps = np.zeros((0, 6)) if field.ocr_steps is None else field.ocr_steps.astype(float)
    probabilities = steps[steps[:, 4] + steps[:, 5] < 0.5, 0]
    return probabilities if len(probabilities) else np.ones(1)


def softmax_threshold(known: Fields, fields: Fields) -> np.ndarray:
    """The recogniser's probability for the text, times the extractor's."""
    return np.array([_character_probabilities(field).prod() * field.probability for field in fields])


def temperature_scaling(known: Fields, fields: Fields) -> np.ndarray:
    signed = log_odds(softmax_threshold(known, known)) * [1 if field.right else -1 for field in known]
    temperature = minimize_scalar(lambda value: -log_expit(signed / value).sum(), bounds=(0.05, 20)).x
    return expit(log_odds(softmax_threshold(known, fields)) / temperature)


def softmax_classifier(known: Fields, fields: Fields) -> np.ndarray:
    """A feed-forward network on the recogniser's and the extractor's probabilities."""

    def inputs(some: Fields) -> torch.Tensor:
        rows = [
            [
                *np.quantile(_character_probabilities(field), [0, 0.1, 0.5, 1]),
                field.probability,
                *softmax(field.label_logits),
            ]
            for field in some
        ]
        return torch.tensor(rows, dtype=torch.float32)

    torch.manual_seed(0)
    features, right = inputs(known), torch.tensor([float(bool(field.right)) for field in known])
    network = nn.Sequential(nn.Linear(features.shape[1], 32), nn.ReLU(), nn.Linear(32, 1))
    optimiser = torch.optim.Adam(network.parameters(), 1e-2, weight_decay=1e-4)
    for _ in range(400):
        nn.functional.binary_cross_entropy_with_logits(network(features)[:, 0], right).backward()
        optimiser.step()
        optimiser.zero_grad()
    return network(inputs(fields))[:, 0].sigmoid().detach().numpy()


BASELINES: dict[str, Callable[[Fields, Fields], np.ndarray]] = {
    "Softmax threshold": softmax_threshold,
    "Softmax classifier": softmax_classifier,
    "Temperature scaling": temperature_scaling,
}
