"""Figure 3 of the LASER paper: where on the page each label's spatial identifier points."""

import numpy as np
import torch
from matplotlib.figure import Figure
from torch.nn import functional

from laser_hf.errors import InputError
from laser_hf.grammar import MARKERS
from laser_hf.modeling_laser import LaserForGenerativeNER
from laser_hf.paper_head import PaperHead


@torch.no_grad()
def spatial_similarities(model: LaserForGenerativeNER, cells: int = 20) -> dict[str, np.ndarray]:
    """For each label, a grid over the page's text: the cosine of its identifier and each cell's spatial embedding."""
    if not model.config.uses_boxes:
        raise InputError("The model was trained without boxes, so it has no spatial embeddings.")
    if isinstance(model.head, PaperHead):
        identifiers = model.head.spatial_identifiers[len(MARKERS) :]
    else:
        identifiers = model.head.text.spatial_identifiers
    embeddings = model.backbone.embeddings
    # Neighbouring rows of the tables differ by noise, so a cell is the mean of its rows.
    across, down = (
        functional.adaptive_avg_pool1d(table.weight[60:941].T, cells).T
        for table in (embeddings.x_position_embeddings, embeddings.y_position_embeddings)
    )
    places = down[:, None] + across
    return {
        label: functional.cosine_similarity(places, identifiers[[token - len(MARKERS) for token in name]].mean(0), -1)
        .float()
        .cpu()
        .numpy()
        for label, name in zip(model.config.labels, model.grammar.names, strict=True)
    }


def plot_heatmaps(model: LaserForGenerativeNER) -> Figure:
    grids = spatial_similarities(model)
    figure = Figure((2.9 * len(grids), 3.2), layout="constrained")
    for axes, (label, grid) in zip(figure.subplots(1, len(grids), squeeze=False)[0], grids.items(), strict=True):
        figure.colorbar(axes.imshow(grid, aspect=1.3), shrink=0.8)
        axes.set_title(label, parse_math=False)
        axes.set_axis_off()
    return figure
