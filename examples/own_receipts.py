"""python own_receipts.py LABELLED_FOLDER VALUES.csv NEW_FOLDER"""

import sys

from transformers import pipeline

import laser_hf

labelled, values, new = sys.argv[1:]
pages = laser_hf.datasets.from_documents(labelled, values)
model, processor = laser_hf.new_model(pages)
laser_hf.train(model, processor, pages)

ner = pipeline("document-ner", model=model, processor=processor)
for record in ner(laser_hf.iter_sources(new), records=True):
    fields = {label: entity and entity["text"] for label, entity in record.get("fields", {}).items()}
    print(record["document"], record.get("error", fields))
