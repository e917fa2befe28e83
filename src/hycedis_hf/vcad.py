"""VCAD: how unlike the calibration pages a page looks, from 0 to 1."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL.Image import Image
from torch import nn
from torch.nn import functional

MOBILENET = "mobilenetv2_100.ra_in1k"
SIDE, TRUNK_SIZE, EMBEDDING_SIZE, LATENT_SIZE = 128, 1280, 32, 8
# Fewer pages say nothing about what is usual.
FEWEST_PAGES = 20
HELD_OUT_SHARE = 0.25


class Vcad(nn.Module):
    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        try:
            import timm
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "A model that was calibrated on scans needs laser-hf's 'ocr' extra, for timm."
            ) from error
        self.trunk = timm.create_model(MOBILENET, pretrained=pretrained, num_classes=0)
        self.projection = nn.Sequential(nn.LayerNorm(TRUNK_SIZE), nn.Linear(TRUNK_SIZE, EMBEDDING_SIZE))
        self.encoder = nn.Sequential(nn.Linear(EMBEDDING_SIZE, 64), nn.ReLU(), nn.Linear(64, 2 * LATENT_SIZE))
        self.decoder = nn.Sequential(nn.Linear(LATENT_SIZE, 64), nn.ReLU(), nn.Linear(64, EMBEDDING_SIZE))
        self.error_range = nn.Buffer(torch.tensor([0.0, 1.0]))

    @torch.no_grad()
    def trunk_features(self, images: Sequence[Image]) -> torch.Tensor:
        grey = torch.from_numpy(np.stack([np.asarray(image.convert("L").resize((SIDE, SIDE))) for image in images]))
        pixels = (grey.to(self.error_range.device)[:, None] / 255 - 0.449) / 0.226
        self.trunk.eval()
        parts = pixels.expand(-1, 3, -1, -1).split(16)
        return torch.cat([self.trunk(part.contiguous(memory_format=torch.channels_last)) for part in parts])

    def embed(self, features: torch.Tensor) -> torch.Tensor:
        return functional.normalize(self.projection(features)) * EMBEDDING_SIZE**0.5

    def error(self, embeddings: torch.Tensor) -> torch.Tensor:
        mean, _ = self.encoder(embeddings).chunk(2, 1)
        return (self.decoder(mean) - embeddings).abs().mean(1)

    @torch.no_grad()
    def forward(self, features: torch.Tensor) -> torch.Tensor:
        low, high = self.error_range
        return ((self.error(self.embed(features)) - low) / (high - low).clamp(min=1e-6)).clamp(0, 1)

    def fit(self, features: torch.Tensor) -> None:
        """Train on the trunk's features of usual pages, in random order, and freeze."""
        held_out = max(2, round(HELD_OUT_SHARE * len(features)))
        self._fit_projection(features[held_out:])
        with torch.no_grad():
            embeddings = self.embed(features)
        self._fit_vae(embeddings[held_out:])
        self.requires_grad_(False)
        # The VAE rebuilds its own training pages too well to say what a usual error is.
        self.error_range.copy_(torch.stack(self.error(embeddings[:held_out]).aminmax()))

    def _fit_projection(self, features: torch.Tensor) -> None:
        from scipy.cluster.hierarchy import fcluster, linkage

        # The paper's layout categories are not given; clusters of look-alike pages stand in for them.
        tree = linkage(functional.normalize(features - features.mean(0)).numpy(), "ward")
        categories = torch.from_numpy(fcluster(tree, max(2, round(len(features) ** 0.5 / 2)), "maxclust"))
        if len(categories.unique()) < 2:
            return
        optimiser = torch.optim.AdamW(self.projection.parameters(), 3e-4)
        for _ in range(100):
            anchors = torch.randint(len(features), (64,))
            same = (categories[anchors, None] == categories).float()
            triplets = (anchors, same.multinomial(1)[:, 0], (1 - same).multinomial(1)[:, 0])
            anchor, alike, unlike = (self.embed(features[rows]) for rows in triplets)
            functional.triplet_margin_loss(anchor, alike, unlike, margin=2.0).backward()
            optimiser.step()
            optimiser.zero_grad()

    def _fit_vae(self, embeddings: torch.Tensor) -> None:
        optimiser = torch.optim.AdamW([*self.encoder.parameters(), *self.decoder.parameters()], 3e-3)
        for _ in range(400):
            batch = embeddings[torch.randint(len(embeddings), (64,))]
            mean, log_variance = self.encoder(batch).chunk(2, 1)
            rebuilt = self.decoder(mean + torch.randn_like(mean) * (log_variance / 2).exp())
            divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(1) / 2
            ((rebuilt - batch).abs().sum(1) + divergence).mean().backward()
            optimiser.step()
            optimiser.zero_grad()
