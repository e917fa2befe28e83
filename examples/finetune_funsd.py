"""python finetune_funsd.py FUNSD_FOLDER MODEL: train on five pages with the stock Trainer, and score the test set."""

import sys

from transformers import Trainer, pipeline

import laser_hf

funsd = laser_hf.datasets.load("funsd", sys.argv[1])
pages = funsd["train"].shuffle(seed=0).take(min(5, len(funsd["train"])))

model, processor = laser_hf.new_model(pages)
arguments = laser_hf.training_arguments(model.config, len(pages))
Trainer(model, arguments, laser_hf.LaserDataCollator(processor), pages).train()
laser_hf.save_model(model, processor, sys.argv[2])

predictions = pipeline("document-ner", model=sys.argv[2])(funsd["test"].to_list())
scores = laser_hf.metrics.EntityF1().compute(predictions=predictions, references=list(funsd["test"]["entities"]))
print(f"Test F1: {scores['f1']:.3f}")
