"""Pictures as image files."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from goexplore.pictures import Picture


def to_image(picture: Picture) -> Image.Image:
    image = Image.fromarray(picture.pixels)
    if picture.palette is not None:
        image.putpalette(picture.palette.tobytes())
    return image


def to_png(picture: Picture) -> bytes:
    to_image(picture).save(png := BytesIO(), "PNG", compress_level=1)
    return png.getvalue()


def stacked(pictures: Sequence[Picture]) -> Picture:
    """Pictures of one environment, one above the other."""
    palettes = [picture.palette for picture in pictures if picture.palette is not None]
    # A palette is black wherever its simulator had not yet met the colour.
    palette = np.maximum.reduce(palettes) if palettes else None
    return Picture(np.concatenate([picture.pixels for picture in pictures]), palette)


def background(pictures: Sequence[Picture]) -> Picture:
    """What most of the pictures agree on, which leaves out whatever moves."""
    pixels, palette = stacked(pictures)
    layers = np.sort(pixels.reshape(len(pictures), *pictures[0].pixels.shape), axis=0)
    return Picture(layers[len(pictures) // 2], palette)
