"""LASER: entity recognition as the generation of a labelled copy of the page."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import Cache, GenerationMixin, LogitsProcessorList, PreTrainedModel, initialization
from transformers.utils import ModelOutput

from hycedis_hf import HycedisConfidenceModel
from hycedis_hf.remote_code import InstalledCode
from laser_hf.cards import write_card
from laser_hf.certificate import Certificate
from laser_hf.configuration_laser import LaserConfig
from laser_hf.encoder import Backbone, Source
from laser_hf.generation import FORBIDDEN, LaserLogitsProcessor, StateTracker, legal_mask
from laser_hf.grammar import END, PAD, START, Grammar, Phase, Span, State
from laser_hf.hub import PushesWholeFolder
from laser_hf.layout_prior import QuickLinear
from laser_hf.paper_head import PaperHead, Prefix
from laser_hf.span_head import SpanHead, SpanScores
from laser_hf.span_loss import Gold, Knowledge
from laser_hf.spans import Plan

CONFIDENCE_FOLDER = "hycedis"
SOURCE_INPUTS = ("source_ids", "piece_counts", "word_counts", "word_boxes", "word_features", "word_neighbours")
# Turns differences in expected gain into logits, sharply enough for beam search to follow them.
SHARPNESS = 100.0


@dataclass
class LaserOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    cache: Cache | None = None


@dataclass
class Memo:
    """What one call of `generate()` works out once."""

    tracker: StateTracker
    plans: list[Plan] | None = None
    prefix: Prefix | None = None


def sources(inputs: Mapping[str, Any]) -> list[Source]:
    ids, piece_counts, word_counts, *words = (inputs[name] for name in SOURCE_INPUTS)
    lengths = zip(piece_counts.sum(1).tolist(), word_counts.tolist(), strict=True)
    return [
        Source(ids[row, :pieces], piece_counts[row, :count], *(part[row, :count] for part in words))
        for row, (pieces, count) in enumerate(lengths)
    ]


class LaserForGenerativeNER(InstalledCode, PushesWholeFolder, PreTrainedModel, GenerationMixin):
    config: LaserConfig
    base_model_prefix = "backbone"
    accepts_loss_kwargs = False
    _supports_sdpa = True

    def __init__(self, config: LaserConfig) -> None:
        super().__init__(config)
        self.grammar = Grammar(config.labels)
        self.backbone = Backbone(config)
        self.head = PaperHead(config) if config.head == "paper" else SpanHead(config)
        self._judges: list[HycedisConfidenceModel] = []
        self.post_init()
        self._freeze()

    def _freeze(self) -> None:
        # A few pages hold few words, and updating the whole table would take a third of each step.
        self.backbone.embeddings.word_embeddings.requires_grad_(False)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, QuickLinear):
            initialization.normal_(module.weight, std=module.initial_spread)
            initialization.zeros_(module.bias)
        elif isinstance(module, nn.Linear | nn.Embedding | nn.LayerNorm):
            super()._init_weights(module)
        else:
            for parameter in module.parameters(recurse=False):
                initialization.zeros_(parameter)

    def get_input_embeddings(self) -> nn.Module:
        return self.backbone.embeddings.word_embeddings

    @property
    def confidence_model(self) -> HycedisConfidenceModel | None:
        """From calibration. It is no submodule: it has its own folder and does not train along."""
        return self._judges[0] if self._judges else None

    @property
    def certificate(self) -> Certificate | None:
        saved = self.confidence_model and self.confidence_model.config.certificate
        return Certificate.from_dict(saved) if saved else None

    def set_confidence_model(self, judge: HycedisConfidenceModel | None) -> None:
        self._judges = [] if judge is None else [judge]
        self.config.calibrated = judge is not None

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        # On a GPU, transformers would fetch a kernel from the Hub, even for a local folder.
        kwargs.setdefault("use_kernels", False)
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        model: LaserForGenerativeNER = loaded[0] if isinstance(loaded, tuple) else loaded
        model._freeze()
        subfolder = Path(kwargs.get("subfolder") or "", CONFIDENCE_FOLDER)
        local = Path(pretrained_model_name_or_path or "")
        judge = None
        if model.config.calibrated and (not local.is_dir() or (local / subfolder).is_dir()):
            hub = {
                key: kwargs[key] for key in ("revision", "token", "cache_dir", "local_files_only") if kwargs.get(key)
            }
            judge = HycedisConfidenceModel.from_pretrained(
                pretrained_model_name_or_path, subfolder=subfolder.as_posix(), **hub
            )
        model.set_confidence_model(judge)
        return loaded

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        if self.confidence_model is not None:
            self.confidence_model.save_pretrained(Path(save_directory, CONFIDENCE_FOLDER))
        super().save_pretrained(save_directory, *args, **kwargs)
        write_card(Path(save_directory), self.config, self.certificate)

    def forward(
        self,
        input_ids: torch.Tensor,
        source_ids: torch.Tensor,
        piece_counts: torch.Tensor,
        word_counts: torch.Tensor,
        word_boxes: torch.Tensor,
        word_features: torch.Tensor,
        word_neighbours: torch.Tensor,
        labels: torch.Tensor | None = None,
        label_knowledge: torch.Tensor | None = None,
        cache: Cache | None = None,
        memo: Memo | None = None,
        return_dict: bool = True,
    ) -> LaserOutput:
        """With `labels`, from the collator, the loss. Otherwise the logits that follow each of `input_ids`.

        `input_ids` is the target so far. The other inputs are the processor's, and describe the source.
        """
        parts = (source_ids, piece_counts, word_counts, word_boxes, word_features, word_neighbours)
        inputs = dict(zip(SOURCE_INPUTS, parts, strict=True))
        if labels is not None:
            assert label_knowledge is not None
            golds = [
                Gold(spans[spans >= 0].view(-1, 3), known) for spans, known in zip(labels, label_knowledge, strict=True)
            ]
            return LaserOutput(loss=self._loss(sources(inputs), golds))
        counts = word_counts.tolist()
        if memo is not None and (cache is not None or memo.plans is not None):
            states = [[state] for _, state in memo.tracker(input_ids)]
        else:
            states = [self.grammar.states(row, count) for row, count in zip(input_ids.tolist(), counts, strict=True)]
        if isinstance(self.head, SpanHead):
            plans = memo.plans if memo and memo.plans else [plan for plan, _ in self.plan(inputs)]
            return LaserOutput(logits=self._planned_logits(plans, states, max(counts)).to(input_ids.device))
        prefix = memo.prefix if memo and memo.prefix else self.head.prefix(self.backbone, sources(inputs))
        if memo is not None:
            memo.prefix = prefix
        logits = self._paper_logits(prefix, input_ids[:, -len(states[0]) :], states, counts, cache)
        return LaserOutput(logits=logits, cache=cache)

    def plan(self, inputs: Mapping[str, Any]) -> list[tuple[Plan, SpanScores]]:
        """The default head's entities for each page, without the steps of `generate()`, which finds the same."""
        pages = sources(inputs)
        typed = np.array([label in self.config.typed_labels for label in self.config.labels])
        thresholds = np.array([*map(self.config.threshold, self.config.labels)])
        plans = []
        for page, states in zip(pages, self.backbone.word_states(pages), strict=True):
            if len(page.boxes):
                scores = SpanScores(*(part.detach().cpu() for part in self.head(self.backbone, page, states)))
            else:
                nothing = torch.zeros(0, dtype=torch.long)
                scores = SpanScores(nothing, nothing, torch.zeros(0), torch.zeros(0, len(typed) + 1))
            probabilities = scores.probabilities
            gains = probabilities - thresholds
            if len(gains):
                # A typed label has one value. Its other spans must lose much, or beam search would take them too.
                gains[typed & (np.arange(len(gains))[:, None] != probabilities.argmax(0))] = Plan.UNLISTED
            plan = Plan(len(page.boxes), scores.starts.numpy(), scores.ends.numpy(), gains)
            plans.append((plan, scores))
        return plans

    def _planned_logits(self, plans: list[Plan], states: list[list[State]], most_words: int) -> torch.Tensor:
        logits = np.full(
            (len(states), len(states[0]), self.grammar.first_source_token + most_words), FORBIDDEN, np.float32
        )
        for row, row_states in enumerate(states):
            for step, state in enumerate(row_states):
                worths = plans[row * len(plans) // len(states)].token_worths(self.grammar, state)
                best = max(worths.values())
                for token, worth in worths.items():
                    logits[row, step, token] = (worth - best) * SHARPNESS
        return torch.from_numpy(logits)

    def _paper_logits(
        self,
        prefix: Prefix,
        tokens: torch.Tensor,
        states: list[list[State]],
        counts: list[int],
        cache: Cache | None = None,
    ) -> torch.Tensor:
        assert isinstance(self.head, PaperHead)
        cursors = tokens.new_tensor([[state.cursor for state in row] for row in states])
        hidden = self.head.states(self.backbone, prefix, tokens, cursors, cache)
        logits = self.head(self.backbone, prefix, hidden[:, -tokens.shape[1] :])
        if not self.config.loss_over_legal_tokens:
            return logits
        # Beam search normalises before any processor runs, and this head never learned to shun illegal tokens.
        placed = [(state, count) for row, count in zip(states, counts, strict=True) for state in row]
        legal = legal_mask(self.grammar, placed, logits.shape[-1]).view_as(logits).to(logits.device)
        return logits.masked_fill(~legal, FORBIDDEN).log_softmax(-1)

    def _loss(self, pages: list[Source], golds: list[Gold]) -> torch.Tensor:
        if isinstance(self.head, SpanHead):
            scored = zip(pages, self.backbone.word_states(pages), golds, strict=True)
            return torch.stack([self.head(self.backbone, page, states, gold) for page, states, gold in scored]).mean()
        counts = [len(page.boxes) for page in pages]
        targets = [
            self.grammar.encode(_without_overlaps(gold), count) for gold, count in zip(golds, counts, strict=True)
        ]
        tokens = pad_sequence([torch.tensor(target) for target in targets], batch_first=True).to(self.device)
        states = [self.grammar.states(row, count) for row, count in zip(tokens[:, :-1].tolist(), counts, strict=True)]
        log_probs = self._paper_logits(self.head.prefix(self.backbone, pages), tokens[:, :-1], states, counts)
        # Where a label is unknown, copying a word says nothing about whether an entity should have begun.
        unsure = torch.stack([(gold.knowledge == Knowledge.NOTHING).any() for gold in golds])[:, None]
        outside = tokens.new_tensor([[state.phase is Phase.OUTSIDE for state in row] for row in states]).bool()
        taught = (tokens[:, 1:] != PAD) & ~(unsure & outside & (tokens[:, 1:] >= self.grammar.first_source_token))
        return -log_probs.take_along_dim(tokens[:, 1:, None], 2)[..., 0][taught].mean()

    def prepare_inputs_for_generation(self, input_ids: torch.Tensor, **kwargs: Any) -> dict[str, Any]:
        return {"input_ids": input_ids} | {name: kwargs.get(name) for name in (*SOURCE_INPUTS, "cache", "memo")}

    @torch.no_grad()
    def generate(self, input_ids: torch.Tensor, **kwargs: Any) -> Any:
        """The stock `generate()`, held to the grammar and with room for the whole page."""
        # Seq2SeqTrainer hands over the gold entities too.
        kwargs = {key: value for key, value in kwargs.items() if key not in ("labels", "label_knowledge")}
        counts = kwargs["word_counts"].tolist()
        processors = LogitsProcessorList(kwargs.get("logits_processor") or [])
        if not any(isinstance(processor, LaserLogitsProcessor) for processor in processors):
            processors.append(LaserLogitsProcessor(self.config.labels, counts))
        defaults = {"pad_token_id": PAD, "bos_token_id": START, "eos_token_id": END}
        if kwargs.get("max_length") is None:
            defaults["max_new_tokens"] = self.grammar.longest_sequence(max(counts))
        memo = Memo(StateTracker(self.grammar, counts))
        if isinstance(self.head, SpanHead):
            if kwargs.get("use_cache", True):
                memo.plans = [plan for plan, _ in self.plan(kwargs)]
            kwargs["use_cache"] = False
        return super().generate(input_ids, **defaults | kwargs | {"logits_processor": processors, "memo": memo})


def _without_overlaps(gold: Gold) -> list[Span]:
    """A sequence cannot hold overlapping candidates; keep the earlier."""
    spans: list[Span] = []
    for span in sorted(Span(*row) for row in gold.spans.tolist()):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans
