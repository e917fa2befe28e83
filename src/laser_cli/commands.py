"""One function a command."""

import json
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

import transformers
from huggingface_hub.errors import HFValidationError
from tqdm import tqdm

import laser_hf
from laser_cli.printing import calibration_summary, evaluation_summary, tell
from laser_hf import Extractor, InputError, Reader, iter_sources, load_model, save_model
from laser_hf.calibration import split_for_training
from laser_hf.extraction import Record
from laser_hf.hardware import return_large_blocks
from laser_hf.hub import push_folder
from laser_hf.labels import Labelled, ValueFormat
from laser_hf.reading import Source
from laser_hf.results import ResultFile, check_result_target, json_line
from laser_hf.storage import check_model_target, save_calibration


def run(command: Callable[[Namespace], int], options: Namespace) -> int:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
            return command(options)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError, HFValidationError) as error:
        tell(f"laser-hf {options.command}: {error}")
        return 2


def _labelled(options: Namespace, config: laser_hf.LaserConfig | None = None) -> Labelled:
    formats = None if config is None else {label: ValueFormat(**form) for label, form in config.value_formats.items()}
    reader = Reader(cache=not options.no_cache, reorder=options.reorder)
    labelled = laser_hf.read_labelled(options.documents, options.labels, reader=reader, formats=formats)
    tell(labelled.report())
    return labelled


def train(options: Namespace) -> int:
    check_model_target(options.output, overwrite=options.overwrite)
    labelled = _labelled(options)
    documents, held_back = (
        split_for_training(labelled.documents, options.seed) if options.precision else (labelled.documents, [])
    )
    pages = [page for truth in documents for page in truth.document.pages]
    model, processor = laser_hf.new_model(pages, options.preset, options.backbone, options.seed)
    tell(f"Training on {len(documents)} documents" + f", keeping {len(held_back)} to calibrate" * bool(held_back))
    laser_hf.train(model, processor, pages, seed=options.seed, **{"max_steps": options.steps} if options.steps else {})
    # Under torchrun every process ends with the same model.
    if os.environ.get("RANK", "0") == "0":
        calibration = (
            laser_hf.calibrate(model, processor, held_back, options.precision, options.seed) if held_back else None
        )
        save_model(model, processor, options.output, calibration, overwrite=options.overwrite)
        if calibration is not None:
            print(calibration_summary(calibration, options.output))
        tell(f"Saved the model in {options.output}")
    return int(bool(labelled.unreadable))


def extract(options: Namespace) -> int:
    return_large_blocks()
    output: Path | None = options.output
    if output is not None:
        check_result_target(output, replace=options.resume or options.overwrite)
        if output.exists() and any(output.samefile(path) for path in options.documents):
            raise InputError(f"{output} is one of the documents. Write the results to another file.")
    elif options.resume:
        raise InputError("--resume needs the file to go on with, as -o OUT.")
    sources = iter_sources(options.documents, ignore=[output] if output else [])
    if not (first := list(islice(sources, 1))):
        raise InputError("There are no documents in the given folders: no image, PDF or .jsonl page file.")
    sources = chain(first, sources)
    extractor = Extractor(*load_model(options.model))
    with ExitStack() as stack:
        results = None
        if output is not None:
            calibrated = extractor.certificate is not None
            results = ResultFile(
                output,
                extractor.config.labels,
                calibrated=calibrated,
                resume=options.resume,
                overwrite=options.overwrite,
            )
            sources = stack.enter_context(results).missing(sources)
        count, errors = 0, results.errors if results else 0
        for record in tqdm(
            _records(extractor, sources, options), "Extracting", unit=" documents", leave=False, disable=None
        ):
            if results is None:
                sys.stdout.buffer.write(json_line(record))
                sys.stdout.flush()
            else:
                results.write(record)
            count += 1
            if "error" in record:
                errors += 1
                tell(f"{record['document']}: {record['error']}")
    if output is not None:
        tell(f"Wrote {count} documents to {output}" + f"; {errors} in that file have an error" * bool(errors))
    return int(bool(errors))


def _records(extractor: Extractor, sources: Iterable[Source], options: Namespace) -> Iterator[Record]:
    if options.ray is None:
        return extractor.run(sources, Reader(reorder=options.reorder))
    from laser_hf.cluster import extract_on_ray

    return extract_on_ray(options.model, sources, options.ray or None, reorder=options.reorder)


def evaluate(options: Namespace) -> int:
    extractor = Extractor(*load_model(options.model))
    labelled = _labelled(options, extractor.config)
    report = laser_hf.evaluate(extractor, labelled.documents)
    print(json.dumps(report, indent=2) if options.json else evaluation_summary(report))
    return int(bool(labelled.unreadable))


def calibrate(options: Namespace) -> int:
    if not (folder := Path(options.model)).is_dir():
        raise InputError(
            f"{folder}: there is no such folder. Calibration adds to a model's folder, so download a Hub model first."
        )
    model, processor = load_model(folder)
    if model.confidence_model is not None and not options.overwrite:
        raise InputError(f"{folder} is calibrated already. Give --overwrite to replace that calibration.")
    labelled = _labelled(options, model.config)
    calibration = laser_hf.calibrate(model, processor, labelled.documents, options.precision)
    save_calibration(model, calibration, folder)
    print(calibration_summary(calibration, folder))
    return int(bool(labelled.unreadable))


def review(options: Namespace) -> int:
    from laser_hf.review import write_review

    summary = write_review(options.results, options.output, overwrite=options.overwrite)
    for problem in summary.without_picture:
        tell(f"No picture: {problem}")
    tell(f"Wrote {options.output}: {summary.doubtful} fields to check, and {summary.audited} accepted ones to audit")
    return 0


def push(options: Namespace) -> int:
    load_model(options.model)
    print(push_folder(options.model, options.repository, private=not options.public))
    return 0
