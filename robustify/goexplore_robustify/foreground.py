"""A fixed first layer for pictures. Until it is fitted, it only scales them to between 0 and 1."""

import torch
from torch import Tensor, nn

from goexplore_robustify.spaces import HISTORY

MAX_BACKGROUNDS = 32
MAX_FITTED_PICTURES = 2000
GLANCE_STRIDE = 4
NEW_BACKGROUND_SHARE = 0.1
"""Moving sprites change a few percent of the pixels, and another room far more."""
FOREGROUND_SIZE = 0.25
"""The root mean square to which the foreground is brought, where white is 1."""
MAX_GAIN = 8.0
BACKGROUND_GAIN = 0.25


class Foreground(nn.Module):
    """Dims the known background that is nearest to a picture, and brightens whatever differs from it.

    Nearly all of a game's screen is scenery. Left as it is, it makes all of a room's states look
    alike to a young network, so that learning about one disturbs the others.
    """

    glances: Tensor
    offsets: Tensor
    gain: Tensor

    def __init__(self, picture_shape: tuple[int, int, int]) -> None:
        super().__init__()
        rows, columns, channels = picture_shape
        self.register_buffer("glances", _glance(torch.zeros(MAX_BACKGROUNDS, *picture_shape)))
        offsets = torch.zeros(MAX_BACKGROUNDS, rows * columns * channels * HISTORY, dtype=torch.bfloat16)
        self.register_buffer("offsets", offsets)
        self.register_buffer("gain", torch.ones(()))

    def fit(self, pictures: Tensor) -> None:
        """Group the pictures around the most unlike ones. Each group's median is a background."""
        pictures = pictures[:: len(pictures) // MAX_FITTED_PICTURES + 1].cpu()
        glances = _glance(pictures)
        founders = [0]
        while True:
            changed_pixels, group = torch.cdist(glances, glances[founders], p=0).min(1)
            is_covered = changed_pixels.max() < NEW_BACKGROUND_SHARE * glances.shape[1]
            if is_covered or len(founders) == MAX_BACKGROUNDS:
                break
            founders.append(int(changed_pixels.argmax()))
        backgrounds = torch.stack(
            [pictures[group == index].median(0).values for index in range(len(founders))]
        )
        foreground = ((pictures.float() - backgrounds[group]) / 255).square().mean().sqrt()
        gain = float((FOREGROUND_SIZE / foreground).clamp(1, MAX_GAIN))

        backgrounds = backgrounds[torch.arange(MAX_BACKGROUNDS) % len(founders)]
        self.glances.copy_(_glance(backgrounds))
        self.offsets.copy_(
            backgrounds.flatten(1).repeat_interleave(HISTORY, 1) / 255 * (BACKGROUND_GAIN - gain)
        )
        self.gain.fill_(gain)

    def forward(self, history: Tensor) -> Tensor:
        """From packed histories to stacks of pictures, laid out channels-last for a convolution."""
        device = history.device.type
        precision = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
        # Read as bytes, a packed history already is a channels-last stack of pictures.
        stack = history.view(torch.uint8)
        with torch.autocast(device, enabled=False):
            newest = _glance(stack[..., ::HISTORY])
            nearest = (self.glances.square().sum(1) - 2 * newest @ self.glances.T).argmin(1)
            shown = self.offsets.index_select(0, nearest).view(stack.shape).to(precision)
            shown.addcmul_(stack.to(precision), self.gain, value=1 / 255)
        return shown.permute(0, 3, 1, 2)


def _glance(pictures: Tensor) -> Tensor:
    return pictures[:, ::GLANCE_STRIDE, ::GLANCE_STRIDE].flatten(1) / 255
