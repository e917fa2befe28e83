"""Pages -> labelled spans, by the quickest route for the model's head and device."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, batched

import numpy as np
import torch

from laser_hf.grammar import BEGIN_ENTITY, END_LABEL, Span
from laser_hf.hardware import fast_dtype
from laser_hf.modeling_laser import LaserForGenerativeNER
from laser_hf.page import Page
from laser_hf.processing_laser import LaserProcessor
from laser_hf.windows import Window, cut_windows, merge_spans

CANDIDATES_PER_LABEL = 12


@dataclass(slots=True)
class ScoredSpan:
    span: Span
    probability: float
    # Of each label and, last, of none.
    label_log_probs: np.ndarray


@dataclass(slots=True)
class PagePrediction:
    # What `generate()` gives.
    entities: list[ScoredSpan] = field(default_factory=list)
    # The likeliest spans of each typed label, whether chosen or not.
    candidates: list[ScoredSpan] = field(default_factory=list)


class Predictor:
    """Runs a copy of the model in the device's fast number type. The model itself stays as it is, fit to train on."""

    def __init__(self, model: LaserForGenerativeNER, processor: LaserProcessor) -> None:
        self.processor, self.config, self.device = processor, model.config, model.device
        self.dtype = fast_dtype(self.device) if model.dtype == torch.float32 else model.dtype
        # Seeding the copy with cast weights spares a second fp32 backbone.
        cast = {
            id(weight): torch.nn.Parameter(weight.detach().to(self.dtype), False)
            for weight in model.backbone.parameters()
        }
        self.model = copy.deepcopy(model, cast).eval()
        self.model.head.float()

    @torch.inference_mode()
    def __call__(self, pages: Sequence[Page], batch_size: int | None = None) -> list[PagePrediction]:
        on_cpu = self.device.type == "cpu"
        if self.config.head == "paper":
            return self._generated(pages, batch_size or (16 if on_cpu else 64))
        # On a CPU one page fills the cores, padding only costs, and a page's result never depends on its neighbours.
        size = batch_size or (1 if on_cpu else 16)
        return [found for batch in batched(pages, size, strict=False) for found in self._planned(batch)]

    def _planned(self, pages: Sequence[Page]) -> list[PagePrediction]:
        predictions = []
        for plan, scores in self.model.plan(self.processor(pages).to(self.device)):
            probabilities, log_probs = scores.probabilities, scores.label_log_probs.numpy()
            starts, ends = scores.starts.tolist(), scores.ends.tolist()
            candidates = [
                (Span(starts[row], ends[row], label), row)
                for label in map(self.config.labels.index, self.config.typed_labels)
                for row in np.argsort(-probabilities[:, label], kind="stable")[:CANDIDATES_PER_LABEL].tolist()
            ]
            scored = (
                [ScoredSpan(span, float(probabilities[row, span.label]), log_probs[row]) for span, row in spans]
                for spans in (plan.chosen, candidates)
            )
            predictions.append(PagePrediction(*scored))
        return predictions

    def _generated(self, pages: Sequence[Page], batch_size: int) -> list[PagePrediction]:
        cuts = [self._word_windows(page) for page in pages]
        parts = [
            page.select(range(window.start, window.end))
            for page, cut in zip(pages, cuts, strict=True)
            for window in cut
        ]
        # A step costs about as much for many windows as for one, and a batch runs until its longest is done.
        order = sorted(range(len(parts)), key=lambda index: len(parts[index].words))
        found: dict[int, list[tuple[Span, float]]] = {}
        for batch in batched(order, batch_size, strict=False):
            found |= dict(zip(batch, self._generated_spans([parts[index] for index in batch]), strict=True))
        remaining = (found[index] for index in range(len(parts)))
        predictions = []
        for cut in cuts:
            entities = [self._scored(*pair) for pair in merge_spans([(window, next(remaining)) for window in cut])]
            typed = [one for one in entities if self.config.labels[one.span.label] in self.config.typed_labels]
            predictions.append(PagePrediction(entities, typed))
        return predictions

    def _generated_spans(self, parts: list[Page]) -> Iterator[list[tuple[Span, float]]]:
        """Each span with the probability of its tokens, from [B] to [T]."""
        inputs = self.processor(parts).to(self.device)
        output = self.model.generate(**inputs, return_dict_in_generate=True, output_scores=True)
        log_probs = torch.stack(output.scores, 1).log_softmax(2).take_along_dim(output.sequences[:, 1:, None], 2)
        for part, tokens, steps in zip(parts, output.sequences.tolist(), log_probs[..., 0].cpu(), strict=True):
            marks = [place for place, token in enumerate(tokens[1:]) if token in (BEGIN_ENTITY, END_LABEL)]
            chances = [float(steps[first : last + 1].sum().exp()) for first, last in batched(marks, 2, strict=True)]
            yield list(zip(self.model.grammar.decode(tokens, len(part.words)), chances, strict=True))

    def _scored(self, span: Span, chance: float) -> ScoredSpan:
        count = len(self.config.labels)
        chances = np.where(np.arange(count + 1) == span.label, chance, (1 - chance) / count)
        return ScoredSpan(span, chance, np.log(chances + 1e-6))

    def _word_windows(self, page: Page) -> list[Window]:
        if not page.words:
            return []
        offsets = [0, *accumulate(map(len, self.processor.word_pieces(page.words)))]
        # A window grows to the end of its last word.
        size = max(2, self.config.window_size - self.processor.pieces_per_word)
        return [
            Window(*np.searchsorted(offsets, window).tolist()) for window in cut_windows(offsets[-1], size, size // 4)
        ]
