"""Small real parts that several test files use."""

import csv
import json
import string
import subprocess
import sys
from itertools import groupby

import torch
import typst
from transformers import BertConfig, BertModel, BertTokenizer, LayoutLMConfig, LayoutLMModel

from laser_hf import Reader, iter_sources
from laser_hf.samples import draw_invoice

WORDS = "invoice date issued due pay by number no total subtotal tax vat amount customer order account company bill to"


def write_tiny_backbone(folder, boxes=True):
    characters = string.ascii_lowercase + string.digits + string.punctuation
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *WORDS.split(),
        *characters,
        *(f"##{c}" for c in characters),
    ]
    BertTokenizer({piece: index for index, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {
        "vocab_size": len(pieces),
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    (LayoutLMModel(LayoutLMConfig(**sizes)) if boxes else BertModel(BertConfig(**sizes))).save_pretrained(folder)
    return str(folder)


def write_labelled(folder, seeds):
    """A page file without entities, and the table of its typed values."""
    samples = [draw_invoice(seed) for seed in seeds]
    rows = [{key: value for key, value in sample.page.to_dict().items() if key != "entities"} for sample in samples]
    (folder / "documents.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    with (folder / "values.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["file", *samples[0].values], *([s.page.id, *s.values.values()] for s in samples)])
    return folder / "documents.jsonl", folder / "values.csv"


def line_page(text, **more):
    """One line of a page for each line of `text`."""
    words, boxes = [], []
    for row, line in enumerate(text.splitlines()):
        left = 10
        for word in line.split(" "):
            if word:
                words.append(word)
                boxes.append([left, 10 + 20 * row, left + 8 * len(word), 24 + 20 * row])
            left += 8 * len(word) + 8
    return {"words": words, "boxes": boxes, "width": 900, "height": 40 + 20 * len(text.splitlines()), **more}


def typeset(path, source):
    path.with_suffix(".typ").write_text(source)
    path.write_bytes(typst.compile(str(path.with_suffix(".typ"))))
    return path


def read(path):
    [source] = iter_sources(path)
    return Reader().read(source)


def python(code, *arguments, **options):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def write_funsd(folder):
    """Drawn invoices, in the files that FUNSD's makers use."""
    for split, seeds in [("training_data", [0, 1]), ("testing_data", [2])]:
        for part in ("annotations", "images"):
            (folder / split / part).mkdir(parents=True)
        for sample in map(draw_invoice, seeds):
            page = sample.page
            labels = {index: entity.label for entity in page.entities for index in entity.word_indices}
            form = [
                {"label": label, "words": [{"text": page.words[index], "box": page.boxes[index]} for index in indices]}
                for label, indices in groupby(
                    range(len(page.words)), lambda index, labels=labels: labels.get(index, "other")
                )
            ]
            form.append({"label": "answer", "words": [{"text": " ", "box": [0, 0, 1, 1]}]})
            (folder / split / f"annotations/{page.id}.json").write_text(json.dumps({"form": form}))
            sample.image.save(folder / split / f"images/{page.id}.png")
    return folder
