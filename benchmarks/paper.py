"""The LASER paper's experiments, and ours beside them. Start it several times to use several processes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.runs import ROOT, Result, kept, parse_options, publish, spread, trained
from benchmarks.samples import all_pages, few_pages
from benchmarks.taggers import CHECKPOINTS, Tagger
from laser_hf import DocumentNerPipeline, Page
from laser_hf.hardware import fast_dtype
from laser_hf.heatmaps import plot_heatmaps
from laser_hf.scoring import EntityCounts

DATA_SETS = {"funsd": "FUNSD", "cord": "CORD-Lv1"}
SHOTS = (1, 3, 5, 7)
# LASER's F1 in Table 2 of the paper.
PUBLISHED = {"funsd": (32.36, 45.21, 49.87, 51.98), "cord": (46.24, 60.63, 65.23, 67.40)}
NAMES = {
    "Original": {"funsd": "header question answer", "cord": "menu void sub total"},
    "Irrelevant": {"funsd": "x y z", "cord": "w x y z"},
    "Sub1": {"funsd": "title key value", "cord": "info etc small number"},
    "Sub2": {"funsd": "page topic value", "cord": "page non part price"},
}
# From the paper's method to ours, one departure a row.
DEPARTURES: dict[str, tuple[str, dict[str, Any]]] = {
    "literal": (
        "The paper's head, loss and positions",
        {"preset": "paper", "loss_over_legal_tokens": False, "target_positions_at_cursor": False},
    ),
    "legal": ("+ loss over legal tokens", {"preset": "paper", "target_positions_at_cursor": False}),
    "paper": ("+ target positions at the cursor (the `paper` preset)", {"preset": "paper"}),
    "span-12": (
        "Boundary and span scores in place of gate and pointer",
        {"uses_layout_prior": False, "num_hidden_layers": 12},
    ),
    "span": ("+ only the first 4 layers", {"uses_layout_prior": False}),
    "default": ("+ the layout prior (the default)", {}),
}


def scores(found: Sequence[Sequence[tuple[str, tuple[int, ...]]]], pages: Sequence[Page]) -> Result:
    counts = EntityCounts()
    for entities, page in zip(found, pages, strict=True):
        counts.add(entities, [(entity.label, entity.word_indices) for entity in page.entities])
    return counts.scores()


def pipeline_scores(ner: DocumentNerPipeline, pages: list[Page], **options: Any) -> Result:
    found = ner(pages, **options)
    return scores(
        [[(entity["label"], tuple(sorted(entity["word_indices"]))) for entity in page] for page in found], pages
    )


@dataclass
class Experiments:
    data: Path

    def runs(self, method: str, name: str, shots: int, samples: int) -> list[Result]:
        """`method` is a key of DEPARTURES, NAMES or CHECKPOINTS."""
        run = self._tagger if method in CHECKPOINTS else self._laser
        results = (
            kept(f"{name}-{shots}-{sample}-{method}", lambda sample=sample: run(method, name, shots, sample))
            for sample in range(1, samples + 1)
        )
        return [result for result in results if result is not None]

    def _laser(self, method: str, name: str, shots: int, sample: int) -> Result:
        pages, test = few_pages(self.data, name, shots, sample), all_pages(self.data, name, "test")
        if method in NAMES:
            renamed = dict(zip(NAMES["Original"][name].split(), NAMES[method][name].split(), strict=True))
            pages, test = (
                [
                    replace(page, entities=[replace(one, label=renamed[one.label]) for one in page.entities])
                    for page in part
                ]
                for part in (pages, test)
            )
        stored = (
            f"funsd-{shots}-{sample}" if (method, name) == ("default", "funsd") and shots >= 5 and sample <= 3 else None
        )
        model, processor = trained(stored, pages, **DEPARTURES.get(method, DEPARTURES["default"])[1])
        ner = DocumentNerPipeline(model=model, processor=processor)
        result = pipeline_scores(ner, test)
        if method == "default" and model.config.uses_boxes:
            shuffled = [page.select(random.Random(0).sample(range(len(page.words)), len(page.words))) for page in test]
            result["f1_reordered"] = pipeline_scores(ner, shuffled, reorder=True)["f1"]
        if (method, name, shots, sample) == ("paper", "funsd", 5, 1):
            plot_heatmaps(model).savefig(ROOT / "docs/figures/heatmaps.png", dpi=80)
        return result

    def _tagger(self, method: str, name: str, shots: int, sample: int) -> Result:
        pages, test = few_pages(self.data, name, shots, sample), all_pages(self.data, name, "test")
        tagger = Tagger(method, sorted({entity.label for page in pages for entity in page.entities}))
        tagger.train(pages, steps=100 if shots == 1 else 300, batch_size=8 if name == "mit_movie" else 1)
        tagger.model.to(fast_dtype(tagger.device))
        return scores([*map(tagger, test)], test)

    def shots(self) -> None:
        results = {(name, shots): self.runs("default", name, shots, 6) for shots in (5, 1, 3, 7) for name in DATA_SETS}
        rows = [
            (
                title,
                shots,
                len(runs),
                *(spread(runs, key) for key in ("precision", "recall", "f1", "f1_reordered")),
                published,
            )
            for name, title in DATA_SETS.items()
            for shots, published in zip(SHOTS, PUBLISHED[name], strict=True)
            for runs in [results[name, shots]]
        ]
        whole = self.runs("default", "funsd", 149, 1)
        rows.insert(
            4,
            (
                "FUNSD",
                149,
                len(whole),
                *(spread(whole, key) for key in ("precision", "recall", "f1", "f1_reordered")),
                "",
            ),
        )
        publish(
            "shots",
            [
                ("Data", "Pages", "Samples", "Precision", "Recall", "F1", "F1, our reading order", "F1 in the paper"),
                *rows,
            ],
        )
        figure = Figure((8, 3.2), layout="constrained")
        for axes, (name, title) in zip(figure.subplots(1, 2, sharey=True), DATA_SETS.items(), strict=True):
            for key, label in [("f1", "laser-hf"), ("f1_reordered", "laser-hf, our reading order")]:
                values = [[100 * run[key] for run in results[name, shots]] for shots in SHOTS]
                axes.errorbar(
                    SHOTS, [*map(np.mean, values)], [*map(np.std, values)], marker="o", capsize=3, label=label
                )
            axes.plot(SHOTS, PUBLISHED[name], "s--", color="0.4", label="LASER, as published")
            axes.set(title=f"{title}, 6 samples", xlabel="Training pages", ylabel="Test F1", xticks=SHOTS)
        axes.legend()
        figure.savefig(ROOT / "docs/figures/shots.png", dpi=100)

    def baselines(self) -> None:
        methods = {name: f"{name} tagger" for name in CHECKPOINTS} | {"paper": "`paper` preset", "default": "Default"}
        columns = [(name, shots) for name in DATA_SETS for shots in (1, 5)]
        rows = [
            (title, *(_counted(self.runs(method, *column, 2)) for column in columns))
            for method, title in methods.items()
        ]
        publish("baselines", [("F1 (samples)", *(f"{DATA_SETS[name]} {shots}-shot" for name, shots in columns)), *rows])

    def names(self) -> None:
        rows = [
            (
                method,
                *(
                    cell
                    for name in DATA_SETS
                    for cell in (
                        words[name],
                        _counted(self.runs("default" if method == "Original" else method, name, 1, 3)),
                    )
                ),
            )
            for method, words in NAMES.items()
        ]
        publish("names", [("Names", "FUNSD", "F1 (samples)", "CORD-Lv1", "F1 (samples)"), *rows])

    def departures(self) -> None:
        rows = [(title, _counted(self.runs(method, "funsd", 5, 1))) for method, (title, _) in DEPARTURES.items()]
        publish("departures", [("Model", "F1 (samples)"), *rows])

    def text(self) -> None:
        rows = [
            (title, _counted(self.runs(method, "mit_movie", 5, 2)))
            for method, title in [("BERT", "BERT tagger"), ("default", "Default")]
        ]
        publish("text", [("Model", "F1 (samples)"), *rows])


def _counted(results: list[Result]) -> str:
    return f"{spread(results)} ({len(results)})"


if __name__ == "__main__":
    options = parse_options(__doc__, ["shots", "names", "text", "baselines", "departures"])
    for part in options.only:
        getattr(Experiments(options.data), part)()
