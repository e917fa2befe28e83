"""python use_the_pipeline.py MODEL DOCUMENT..."""

import sys

from transformers import pipeline

import laser_hf  # noqa: F401 - registers the task

model, *documents = sys.argv[1:]
ner = pipeline("document-ner", model=model)
for document, entities in zip(documents, ner(documents), strict=True):
    print(document)
    for entity in entities:
        print(f"  {entity['label']}: {entity.get('value') or entity['text']} ({entity['score']:.2f})")
