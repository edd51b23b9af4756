"""The task that films a route."""

from collections.abc import Iterator
from fractions import Fraction
from io import BytesIO
from itertools import chain, pairwise
from math import ceil

import numpy as np
from PIL import Image

from goexplore.replays import VideoFormat
from goexplore_service.images import to_image
from goexplore_service.simulation.playback import Bookmark, Player, Script

MAX_FRAMES = {"mp4": 30_000, "gif": 1000}
"""Longer routes are sped up to fit."""
MAX_FRAMES_PER_SECOND = 50  # viewers slow a faster GIF down
_HEIGHT = {"mp4": 420, "gif": 210}
_GIF_END_PAUSE_MS = 1000


def film(script: Script, video_format: VideoFormat, speed: int) -> bytes:
    player = Player(script, Bookmark())
    speed = max(speed, ceil(player.steps / MAX_FRAMES[video_format]))
    # Very fast environments skip frames instead, and keep their pace.
    skip = ceil(player.steps_per_second / MAX_FRAMES_PER_SECOND)
    rate = player.steps_per_second / skip
    images = map(to_image, player.frames(player.steps, every=speed * skip))
    first = next(images)
    size = _enlarged(
        first, _HEIGHT[video_format], pixel_width=2 if script.environment.family == "atari" else 1
    )
    return (_mp4 if video_format == "mp4" else _gif)(chain([first], images), size, rate)


def _enlarged(image: Image.Image, height: int, pixel_width: int) -> tuple[int, int]:
    """Its size scaled by a whole factor, which keeps pixels sharp, to the even sides that H.264 needs."""
    scale = max(round(height / image.height), 1)
    width, height = image.width * pixel_width * scale, image.height * scale
    return width + width % 2, height + height % 2


def _mp4(images: Iterator[Image.Image], size: tuple[int, int], rate: float) -> bytes:
    import av  # only simulator processes load FFmpeg
    from av.video.reformatter import VideoReformatter

    file = BytesIO()
    with av.open(file, "w", format="mp4") as container:
        options = {"preset": "veryfast", "tune": "animation", "crf": "20"}
        stream = container.add_stream("h264", rate=Fraction(rate).limit_denominator(1000), options=options)
        stream.pix_fmt = "yuv420p"
        stream.width, stream.height = size
        scaler = VideoReformatter()  # enlarges and converts in one pass
        for image in images:
            frame = av.VideoFrame.from_ndarray(np.asarray(image.convert("RGB")), "rgb24")
            container.mux(stream.encode(scaler.reformat(frame, *size, "yuv420p", interpolation="POINT")))
        container.mux(stream.encode())
    return file.getvalue()


def _gif(images: Iterator[Image.Image], size: tuple[int, int], rate: float) -> bytes:
    first, *rest = (image.resize(size, Image.Resampling.NEAREST) for image in images)
    # A GIF counts in hundredths of a second, so each frame's end is rounded, not its length.
    ends = [10 * round(100 * index / rate) for index in range(len(rest) + 1)]
    durations = [end - start for start, end in pairwise(ends)] + [_GIF_END_PAUSE_MS]
    first.save(file := BytesIO(), "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()
