"""Trains the layout prior and writes its weights into the package. It sees generated pages and nothing else."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from laser_hf.features import page_features
from laser_hf.hardware import cpu_has_bf16
from laser_hf.layout_prior import BACKBONE, WEIGHTS, LayoutPrior, Trait
from pretraining.forms import HEIGHT, Form
from pretraining.invoices import Invoice
from pretraining.receipts import Receipt
from pretraining.wording import Wording

WORDS_PER_STEP = 1280
type Example = tuple[np.ndarray, ...]


def examples(text: Wording, first_token: dict[str, int], tokenizer: AutoTokenizer) -> Iterator[Example]:
    while True:
        if text.chance(0.5):
            page, *targets = Form(text).draw().finish(HEIGHT, skew=0.005)
        else:
            bill, skew = (Invoice(text), 0.004) if text.chance(0.22) else (Receipt(text), 0.025)
            page, *targets = bill.draw().finish(bill.y + text.uniform(20, 400), skew, 0.85 if bill.whole else 0.3)
        if new := list(set(page.words) - first_token.keys()):
            pieces = tokenizer(new, add_special_tokens=False).input_ids
            first_token |= {word: (ids or [tokenizer.unk_token_id])[0] for word, ids in zip(new, pieces, strict=True)}
        features = page_features(page)
        tokens = np.array([first_token[word] for word in page.words])
        yield features.values.astype(np.float16), features.neighbours, tokens, *map(np.array, targets)


def collate(pages: list[Example]) -> list[torch.Tensor]:
    offsets = np.cumsum([0, *(len(page[0]) for page in pages)])
    shifted = [
        (page[0], np.where(page[1] < 0, -1, page[1] + offset), *page[2:])
        for page, offset in zip(pages, offsets, strict=False)
    ]
    # bf16 kernels are built for each new shape, so cut every batch to one length.
    columns = [torch.from_numpy(np.concatenate(column)[:WORDS_PER_STEP]) for column in zip(*shifted, strict=True)]
    columns[1] = columns[1].masked_fill(columns[1] >= WORDS_PER_STEP, -1)
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()

    torch.manual_seed(0)
    draw = random.Random(0)
    tokenizer = AutoTokenizer.from_pretrained(BACKBONE)
    embeddings = AutoModel.from_pretrained(BACKBONE).get_input_embeddings().weight.detach()
    text = Wording(0, tokenizer.convert_ids_to_tokens(range(len(embeddings))), embeddings)
    stream = examples(text, {}, tokenizer)
    pages = [next(stream) for _ in tqdm(range(options.pages), "Generating", mininterval=10)]

    # A page has one total and one date of its own, among a hundred words.
    trait_weights = torch.ones(len(Trait))
    trait_weights[[Trait.TOTAL, Trait.ISSUE_DATE, Trait.DOCUMENT_NUMBER]] = 4
    prior = LayoutPrior()
    rates = [
        {"params": layer.parameters(), "lr": 3e-3 / layer.gain, "weight_decay": 0.05 * layer.gain}
        for layer in prior.modules()
        if isinstance(layer, torch.nn.Linear)
    ]
    optimiser = torch.optim.AdamW(rates, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(step / 100, 1 - step / options.steps))
    for _ in (bar := tqdm(range(options.steps), "Training", mininterval=10)):
        features, neighbours, tokens, roles, gaps, traits = collate(draw.sample(pages, 24))
        # Real pages have words that the generator lacks, and another backbone has no such embeddings at all.
        tokens = torch.where(torch.rand(len(tokens)) < 0.12, torch.randint(2000, len(embeddings), tokens.shape), tokens)
        features = features.float() + 0.05 * torch.randn(features.shape)
        with torch.autocast("cpu", enabled=cpu_has_bf16()):
            states = prior(features, neighbours, embeddings[tokens] if draw.random() > 0.1 else None)
            role_logits, gap_logits, trait_logits = (
                head(states).float() for head in (prior.roles, prior.gaps, prior.traits)
            )
        # Each piece of text counts about alike, however many words it has.
        piece = (gaps > 1).cumsum(0)
        weights = piece.bincount()[piece] ** -0.5
        role_loss = (
            functional.cross_entropy(role_logits, roles, reduction="none", label_smoothing=0.02)
            @ weights
            / weights.sum()
        )
        gap_loss = functional.cross_entropy(gap_logits, gaps, label_smoothing=0.005)
        trait_loss = functional.cross_entropy(trait_logits, traits, trait_weights, label_smoothing=0.005)
        (role_loss + gap_loss + 0.7 * trait_loss).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        bar.set_postfix(role=role_loss.item(), gap=gap_loss.item(), refresh=False)
    save_file({name: weight.half() for name, weight in prior.state_dict().items()}, options.output)
    options.output.chmod(0o644)


if __name__ == "__main__":
    main()
