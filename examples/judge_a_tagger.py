"""python judge_a_tagger.py: HYCEDIS scores the fields of a stock LayoutLMForTokenClassification."""

import torch
from transformers import AutoTokenizer, LayoutLMForTokenClassification

import hycedis_hf
from laser_hf.samples import draw_invoice

NAME, TAGS = "microsoft/layoutlm-base-uncased", ["none", "total", "invoice number"]
torch.manual_seed(0)
tokenizer = AutoTokenizer.from_pretrained(NAME)
tagger = LayoutLMForTokenClassification.from_pretrained(NAME, num_labels=len(TAGS))


def word_logits(page):
    encoded = tokenizer(page.words, is_split_into_words=True, truncation=True, max_length=512, return_tensors="pt")
    owners = encoded.word_ids()
    boxes = torch.tensor([[page.boxes[word] if word is not None else (0, 0, 0, 0) for word in owners]])
    return tagger(**encoded, bbox=boxes).logits[0, [owners.index(word) for word in range(len(page.words))]]


def tags(page):
    labels = {entity.word_indices[0]: entity.label for entity in page.entities if entity.label in TAGS}
    return torch.tensor([TAGS.index(labels.get(word, "none")) for word in range(len(page.words))])


@torch.no_grad()
def fields(seeds):
    """The tagger's best word for each label. HYCEDIS can also take the OCR's steps and the page image."""
    for page in (draw_invoice(seed).page for seed in seeds):
        logits = word_logits(page)
        for tag in (1, 2):
            probability, word = logits.softmax(1)[:, tag].max(0)
            right = bool(tags(page)[word] == tag)
            yield hycedis_hf.PredictedField(
                TAGS[tag], page.words[word], float(probability), logits[word].numpy(), right=right
            )


# Brief training, so that the tagger makes mistakes to learn from.
optimiser = torch.optim.AdamW(tagger.parameters(), lr=0.02 / tagger.config.hidden_size)
for step in range(30):
    page = draw_invoice(step % 3).page
    torch.nn.functional.cross_entropy(word_logits(page), tags(page), torch.tensor([1.0, 10, 10])).backward()
    optimiser.step()
    optimiser.zero_grad()

judge = hycedis_hf.fit(list(fields(range(100, 200))))
unseen = list(fields(range(200, 260)))
right = [field.right for field in unseen]
print(f"AUC of the tagger's own probability: {hycedis_hf.auc([field.probability for field in unseen], right):.3f}")
print(f"AUC of HYCEDIS: {hycedis_hf.auc(judge.score(unseen), right):.3f}")
