"""python generate.py MODEL: the labelled copy of a page that the model generates, by beam search."""

import sys

from transformers import AutoModel, AutoProcessor

from laser_hf import LaserLogitsProcessor
from laser_hf.samples import draw_invoice

model, processor = AutoModel.from_pretrained(sys.argv[1]), AutoProcessor.from_pretrained(sys.argv[1])
page = draw_invoice(42).page
inputs = processor(page)
grammar = LaserLogitsProcessor(model.config.labels, inputs["word_counts"])
[sequence] = model.generate(**inputs, logits_processor=[grammar], num_beams=3)
print(processor.spell(sequence, page))
print(processor.decode_entities(sequence, page))
