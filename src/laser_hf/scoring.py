"""Entity precision, recall and F1."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

type Labelled = tuple[str, Hashable]


@dataclass
class EntityCounts:
    found: Counter[str] = field(default_factory=Counter)
    true: Counter[str] = field(default_factory=Counter)
    right: Counter[str] = field(default_factory=Counter)

    def add(self, found: Iterable[Labelled], true: Iterable[Labelled]) -> None:
        """One document's entities, each a label and whatever else must be equal. A true one can be found once."""
        ours, theirs = Counter(found), Counter(true)
        for tally, entities in [(self.found, ours), (self.true, theirs), (self.right, ours & theirs)]:
            tally.update(label for label, _ in entities.elements())

    def scores(self) -> dict[str, Any]:
        labels = sorted(self.found | self.true)
        per_label = {label: _scores(self.right[label], self.found[label], self.true[label]) for label in labels}
        return _scores(self.right.total(), self.found.total(), self.true.total()) | {"per_label": per_label}


def _scores(right: int, found: int, true: int) -> dict[str, Any]:
    return {
        "precision": right / max(found, 1),
        "recall": right / max(true, 1),
        "f1": 2 * right / max(found + true, 1),
        "support": true,
    }
