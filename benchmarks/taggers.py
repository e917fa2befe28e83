"""The stock alternative: an IOBES tagger on `AutoModelForTokenClassification`."""

import random
from collections.abc import Iterator, Sequence

import torch
from seqeval.scheme import IOBES, Tokens
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForTokenClassification, AutoTokenizer, get_linear_schedule_with_warmup, set_seed

from laser_hf import Page
from laser_hf.hardware import best_device, fast_dtype

CHECKPOINTS = {
    "BERT": "google-bert/bert-base-uncased",
    "RoBERTa": "FacebookAI/roberta-base",
    "LayoutLM": "microsoft/layoutlm-base-uncased",
}
TRAINING_WINDOW = 256


class Tagger:
    def __init__(self, name: str, labels: Sequence[str], seed: int = 0) -> None:
        set_seed(seed)
        self.uses_boxes, self.labels = name == "LayoutLM", labels
        self.tags = ["O", *(f"{mark}-{number}" for number in range(len(labels)) for mark in "BIES")]
        self.tokenizer = AutoTokenizer.from_pretrained(CHECKPOINTS[name], add_prefix_space=True)
        self.model = (
            AutoModelForTokenClassification.from_pretrained(CHECKPOINTS[name], num_labels=len(self.tags))
            .to(best_device())
            .eval()
        )
        self.device = self.model.device

    def windows(
        self, page: Page, size: int, stride: int = 0
    ) -> Iterator[tuple[dict[str, torch.Tensor], dict[int, int]]]:
        """Each window's inputs, and the place of each of its words' first pieces."""
        encoded = self.tokenizer(
            page.words,
            is_split_into_words=True,
            truncation=True,
            max_length=size,
            stride=stride,
            return_overflowing_tokens=True,
        )
        for number, ids in enumerate(encoded["input_ids"]):
            owners = encoded.word_ids(number)
            inputs = {"input_ids": torch.tensor(ids), "attention_mask": torch.ones(len(ids), dtype=torch.long)}
            if self.uses_boxes and page.boxes:
                boxes = torch.tensor([(0, 0, 0, 0) if word is None else page.boxes[word] for word in owners])
                inputs["bbox"] = (boxes * 1000 / torch.tensor([page.width, page.height] * 2)).long()
            yield inputs, {word: place for place, word in reversed([*enumerate(owners)]) if word is not None}

    def train(self, pages: Sequence[Page], steps: int, batch_size: int = 1) -> None:
        examples = []
        for page in pages:
            tags = [0] * len(page.words)
            for entity in page.entities:
                words = entity.word_indices
                for word, mark in zip(words, "S" if len(words) == 1 else f"B{'I' * (len(words) - 2)}E", strict=True):
                    tags[word] = self.tags.index(f"{mark}-{self.labels.index(entity.label)}")
            for inputs, places in self.windows(page, TRAINING_WINDOW, TRAINING_WINDOW // 2):
                inputs["labels"] = torch.full_like(inputs["input_ids"], -100)
                inputs["labels"][[*places.values()]] = torch.tensor([tags[word] for word in places])
                examples.append(inputs)
        # As for our own model: a few pages teach the table of words nothing, and its update is slow.
        self.model.train().get_input_embeddings().requires_grad_(False)
        optimiser = torch.optim.AdamW(
            [weight for weight in self.model.parameters() if weight.requires_grad], 5e-5, fused=True
        )
        schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
        for _ in range(steps):
            rows = random.choices(examples, k=batch_size)
            batch = {
                name: pad_sequence([row[name] for row in rows], True, -100 * (name == "labels")).to(self.device)
                for name in rows[0]
            }
            with torch.autocast(self.device.type, torch.bfloat16, fast_dtype(self.device) == torch.bfloat16):
                loss = self.model(**batch).loss
            loss.backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        self.model.eval()

    @torch.no_grad()
    def __call__(self, page: Page) -> list[tuple[str, tuple[int, ...]]]:
        """The entities whose tags are well formed."""
        tags: dict[int, str] = {}
        for inputs, places in self.windows(page, 512):
            best = (
                self.model(**{name: value[None].to(self.device) for name, value in inputs.items()})
                .logits[0]
                .argmax(1)
                .tolist()
            )
            tags = {word: self.tags[best[place]] for word, place in places.items()} | tags
        entities = Tokens([tags.get(word, "O") for word in range(len(page.words))], IOBES).entities
        return [(self.labels[int(entity.tag)], tuple(range(entity.start, entity.end))) for entity in entities]
