"""python accelerate_loop.py PAGES.jsonl MODEL: training without Trainer. It runs under torchrun too."""

import sys

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader
from transformers import get_linear_schedule_with_warmup

import laser_hf

EPOCHS = 20

pages = laser_hf.read_labelled(sys.argv[1]).pages
model, processor = laser_hf.new_model(pages)
loader = DataLoader(pages, shuffle=True, collate_fn=laser_hf.LaserDataCollator(processor))
optimiser = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)
schedule = get_linear_schedule_with_warmup(optimiser, len(loader), EPOCHS * len(loader))

accelerator = Accelerator(cpu=not torch.accelerator.is_available())
trained, optimiser, loader, schedule = accelerator.prepare(model.train(), optimiser, loader, schedule)
for epoch in range(1, EPOCHS + 1):
    total = 0.0
    for batch in loader:
        loss = trained(**batch).loss
        accelerator.backward(loss)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        total += loss.item()
    accelerator.print(f"Epoch {epoch}: loss {total / len(loader):.3f}")
if accelerator.is_main_process:
    laser_hf.save_model(model, processor, sys.argv[2])
