"""Finds the lines of text in a grey picture."""

import math

import cv2
import numpy as np

from laser_hf.reading.networks import networks

# A till roll holds some 45 characters a line and a sheet of paper 110, so a sheet needs more pixels.
ROLL_PIXELS, SHEET_PIXELS, MOST_PIXELS = 300_000, 750_000, 4_000_000
# The core of a line must be this high for the detector to keep neighbouring lines apart.
LEAST_CORE_HEIGHT = 4.5
CORE_LOGIT = math.log(0.3 / 0.7)
# The detector marks a line's core; the line reaches this far beyond it, in units of core area over perimeter.
UNCLIP = 1.45


def find_lines(picture: np.ndarray) -> np.ndarray:
    """One row a line: centre x, centre y, width, height, and the slope's angle in radians, within 45 degrees."""
    left, top, right, bottom = _inked_area(picture)
    inked = picture[top:bottom, left:right]
    if not inked.size:
        return np.zeros((0, 5))
    elongation = max(inked.shape) / min(inked.shape)
    pixels = float(np.interp(elongation, [1.5, 1.8, 3, 30], [SHEET_PIXELS, ROLL_PIXELS, ROLL_PIXELS, MOST_PIXELS]))
    scale = min(math.sqrt(pixels / inked.size), 1.5)
    lines, core_height = _detect(inked, scale)
    finest = min(math.sqrt(MOST_PIXELS / inked.size), 2.0)
    if core_height < LEAST_CORE_HEIGHT and finest > 1.2 * scale:
        lines, _ = _detect(inked, min(scale * 1.5 * LEAST_CORE_HEIGHT / max(core_height, 1), finest))
    lines[:, :2] += (left, top)
    return lines


def shrink(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize without aliasing. Halving first is several times quicker than one area resize."""
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return cv2.resize(picture, size)


def _inked_area(picture: np.ndarray) -> tuple[int, int, int, int]:
    """The box around all that is not flat background: a receipt fills little of a flat-bed scan."""
    factor = max(1, round(math.sqrt(picture.size / 250_000)))
    small = shrink(picture, (max(1, picture.shape[1] // factor), max(1, picture.shape[0] // factor)))
    edges = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    ink = (edges > max(8, 0.15 * int(edges.max()))).astype(np.uint8)
    # Specks of dust and the scanner's edge have too few inked neighbours.
    x, y, width, height = cv2.boundingRect((cv2.boxFilter(ink, -1, (7, 7), normalize=False) > 24).astype(np.uint8))
    if not width:
        return 0, 0, 0, 0
    margin = 10
    left, top = max(0, x - margin) * factor, max(0, y - margin) * factor
    return left, top, (x + width + margin) * factor, (y + height + margin) * factor


def _detect(picture: np.ndarray, scale: float) -> tuple[np.ndarray, float]:
    """The lines, and the median height of their cores in the detector's pixels."""
    height, width = (max(1, round(side * scale)) for side in picture.shape)
    scaled = shrink(picture, (width, height))
    # Few distinct shapes keep OpenVINO's store of kernels small.
    padded = cv2.copyMakeBorder(
        scaled, 0, -height % 64, 0, -width % 32, cv2.BORDER_CONSTANT, value=float(np.median(scaled[::8, ::8]))
    )
    logits = networks()[0](padded)
    cores = cv2.dilate((logits > CORE_LOGIT).astype(np.uint8), np.ones((2, 2), np.uint8))
    lines, core_heights = [], []
    for contour in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (along, across), degrees = cv2.minAreaRect(contour)
        left, top, box_width, box_height = cv2.boundingRect(contour)
        if min(along, across) < 2 or logits[top : top + box_height, left : left + box_width].max() < 1:
            continue
        turns = round(degrees / 90)
        if turns % 2:
            along, across = across, along
        reach = 2 * UNCLIP * along * across / (2 * (along + across))
        lines.append((x, y, along + reach, across + reach, math.radians(degrees - 90 * turns)))
        core_heights.append(min(along, across))
    found = np.array(lines).reshape(-1, 5)
    found[:, :4] /= scale
    return found, float(np.median(core_heights)) if lines else 0.0
