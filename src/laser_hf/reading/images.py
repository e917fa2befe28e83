"""Image files -> grey pages, as a viewer shows them."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from laser_hf.errors import InputError, Limit

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "BMP", "GIF")
# A larger JPEG is decoded at a half, a quarter or an eighth of its size, which is quicker and still sharp.
ENOUGH_PIXELS = 2_000_000

type Picture = tuple[Image.Image, tuple[float, float]]

pillow_heif.register_heif_opener()


def pictures(path: Path, only: int | None = None) -> Iterator[Picture]:
    """Each page of the file, or the page `only`, with its size as shown."""
    try:
        with _open(path) as image:
            # Further frames of other formats are previews, depth maps or animation.
            count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            Limit.MAX_PAGES.check(count)
            for index in range(count) if only is None else [only - 1]:
                if count > 1:
                    image.seek(index)
                yield as_shown(image, may_shrink=True)
    except UnidentifiedImageError:
        raise InputError("The file is not a PDF or an image that can be read, or its start is damaged.") from None
    except (OSError, SyntaxError, EOFError, TypeError, Image.DecompressionBombError) as error:
        raise InputError(f"The image is damaged or cut off: {error}") from error


def _open(path: Path) -> Image.Image:
    # Pillow's own size limit is one for the whole process and differs from ours, so ask the decoder directly.
    Image.init()
    with path.open("rb") as file:
        start = file.read(32)
    for name in FORMATS:
        decoder, accepts = Image.OPEN[name]
        if accepts is not None and accepts(start) is True:
            return decoder(path, str(path))  # type: ignore[arg-type]
    raise UnidentifiedImageError


def as_shown(image: Image.Image, *, may_shrink: bool = False) -> Picture:
    width, height = image.size
    Limit.MAX_PIXELS.check(width * height)
    if not width * height:
        raise InputError("The image has no pixels.")
    if may_shrink:
        share = min(1.0, math.sqrt(ENOUGH_PIXELS / (width * height)))
        image.draft("L", (math.ceil(width * share), math.ceil(height * share)))
    stored_size = image.size
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    image.load()
    return _grey(image), (width, height) if image.size == stored_size else (height, width)


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow clips deep images to 255, which leaves a white page.
        levels = np.asarray(image, dtype=np.float32)
        return Image.fromarray((levels * (255 / max(float(levels.max()), 1e-6))).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        ink, opacity = image.convert("RGBA").convert("LA").split()
        return Image.composite(ink, Image.new("L", image.size, 255), opacity)
    return image.convert("L")
