"""A small network that reads the layout of a page. `pretraining/` trains it, on generated pages alone."""

from enum import IntEnum, auto
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from laser_hf.features import FEATURE_SIZE, NEIGHBOUR_COUNT

WEIGHTS = Path(__file__).with_name("layout_prior.safetensors")
BACKBONE = "microsoft/layoutlm-base-uncased"
STATE_SIZE, MESSAGE_SIZE, LAYERS = 96, 32, 5
# Of that backbone's word embeddings, which the prior reads when they are there.
EMBEDDING_SIZE = 768
BACKBONE_SHAPE = ("layoutlm", 30522, EMBEDDING_SIZE)
# Roles, traits and gap kinds are indices into saved weights.


class Role(IntEnum):
    """What a piece of text does on its page."""

    PROSE = 0
    HEADING = auto()
    KEY = auto()
    VALUE = auto()
    MARGIN = auto()
    SENDER = auto()
    ADDRESS = auto()
    ITEM = auto()
    ITEM_NUMBER = auto()
    SUM_PART = auto()
    SUM = auto()


class Trait(IntEnum):
    """What a piece of text says."""

    NONE = 0
    DATE = auto()
    ISSUE_DATE = auto()
    TIME = auto()
    MONEY = auto()
    TOTAL = auto()
    TAX = auto()
    COMPANY = auto()
    PERSON = auto()
    ADDRESS = auto()
    PHONE = auto()
    CODE = auto()
    DOCUMENT_NUMBER = auto()


class Gap(IntEnum):
    """What lies between a word and the one before it."""

    SPACE = 0
    WRAP = auto()
    KEY_TO_VALUE = auto()
    SUM_TO_AMOUNT = auto()
    NEXT_CELL = auto()
    NEXT_LINE_OF_BLOCK = auto()
    BREAK = auto()


class QuickLinear(nn.Linear):
    """A linear layer that learns `gain` times as fast under Adam, so that one learning rate serves the whole model."""

    def __init__(self, inputs: int, outputs: int, gain: float, *, starts_at_zero: bool = False) -> None:
        self.gain, self.starts_at_zero = gain, starts_at_zero
        super().__init__(inputs, outputs)

    @property
    def initial_spread(self) -> float:
        return 0.0 if self.starts_at_zero else self.in_features**-0.5 / self.gain

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.initial_spread)
        nn.init.zeros_(self.bias)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return functional.linear(input, self.weight, self.bias) * self.gain


class LayoutPrior(nn.Module):
    """Passes messages between each word and its neighbours on the page."""

    gain = 8.0

    def __init__(self) -> None:
        super().__init__()
        self.features = QuickLinear(FEATURE_SIZE, STATE_SIZE, self.gain)
        self.meaning = nn.Sequential(
            QuickLinear(EMBEDDING_SIZE, MESSAGE_SIZE, 1.0), nn.Dropout(0.1), QuickLinear(MESSAGE_SIZE, STATE_SIZE, 1.0)
        )
        self.sends = nn.ModuleList(QuickLinear(STATE_SIZE, MESSAGE_SIZE, self.gain) for _ in range(LAYERS))
        heard = STATE_SIZE + NEIGHBOUR_COUNT * MESSAGE_SIZE
        self.updates = nn.ModuleList(
            nn.Sequential(
                QuickLinear(heard, 128, self.gain),
                nn.ReLU(),
                QuickLinear(128, STATE_SIZE, self.gain, starts_at_zero=True),
            )
            for _ in range(LAYERS)
        )
        self.roles = QuickLinear(STATE_SIZE, len(Role), self.gain)
        self.traits = QuickLinear(STATE_SIZE, len(Trait), self.gain)
        self.gaps = QuickLinear(STATE_SIZE, len(Gap), self.gain)

    def forward(
        self, features: torch.Tensor, neighbours: torch.Tensor, embeddings: torch.Tensor | None
    ) -> torch.Tensor:
        """One state a word. Words of all pages are in one row, and `neighbours` index it, with -1 for none."""
        states = self.features(features)
        if embeddings is not None:
            states = states + self.meaning(functional.normalize(embeddings, dim=-1) * EMBEDDING_SIZE**0.5)
        senders = (neighbours + 1).flatten()
        for send, update in zip(self.sends, self.updates, strict=True):
            normed = functional.layer_norm(states, [STATE_SIZE])
            messages = functional.pad(send(normed), (0, 0, 1, 0)).index_select(0, senders)
            states = states + update(
                torch.cat([normed, messages.view(len(states), NEIGHBOUR_COUNT * MESSAGE_SIZE)], -1)
            )
        return functional.layer_norm(states, [STATE_SIZE])
