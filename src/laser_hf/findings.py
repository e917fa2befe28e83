"""From the spans on a document's pages to its entities, with one value for each typed label."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from laser_hf.configuration_laser import LaserConfig
from laser_hf.labels.values import ValueFormat
from laser_hf.page import Box, Page
from laser_hf.prediction import PagePrediction, ScoredSpan

# A date or an amount that does not parse is seldom the one that was meant.
UNPARSED_WEIGHT = 1e-4


@dataclass(slots=True)
class Finding:
    label: str
    page: Page
    page_number: int
    scored: ScoredSpan
    # How this document prints the label's values.
    printed_as: ValueFormat
    # For a typed label: the likeliest span of every other value.
    rivals: Sequence[Finding] = ()
    # The further likely spans that hold the same value.
    echoes: Sequence[Finding] = ()
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = self.page.text_of(self.words)

    @property
    def words(self) -> range:
        return range(self.scored.span.start, self.scored.span.end)

    @property
    def box(self) -> Box | None:
        return self.page.box_of(self.words)

    @property
    def value(self) -> str | None:
        return self.printed_as.value(self.text)


def findings(pages: Sequence[Page], predictions: Sequence[PagePrediction], config: LaserConfig) -> list[Finding]:
    """A document's entities, in reading order."""
    formats = {label: ValueFormat(**config.value_formats.get(label, {})).on(pages) for label in config.labels}
    entities: list[Finding] = []
    candidates: dict[str, list[Finding]] = defaultdict(list)
    for number, (page, prediction) in enumerate(zip(pages, predictions, strict=True), 1):
        for scored in prediction.entities:
            if (label := config.labels[scored.span.label]) not in config.typed_labels:
                entities.append(Finding(label, page, number, scored, formats[label]))
        for scored in prediction.candidates:
            label = config.labels[scored.span.label]
            candidates[label].append(Finding(label, page, number, scored, formats[label]))
    for label, spans in candidates.items():
        (support, (best, *echoes)), *others = _by_value(spans)
        if support >= config.threshold(label):
            best.echoes, best.rivals = echoes, [group[0] for _, group in others]
            entities.append(best)
    return sorted(entities, key=lambda finding: (finding.page_number, finding.scored.span))


def _by_value(spans: list[Finding]) -> list[tuple[float, list[Finding]]]:
    """Spans that hold one value support each other. The best value comes first, and so does each value's best span."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: -span.scored.probability):
        groups[span.printed_as.key(span.text)].append(span)
    supported = []
    for key, group in groups.items():
        unparsed = group[0].printed_as.kind != "text" and isinstance(key, str)
        supported.append((sum(span.scored.probability for span in group) * (UNPARSED_WEIGHT if unparsed else 1), group))
    return sorted(supported, key=lambda pair: -pair[0])
