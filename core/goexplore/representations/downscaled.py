"""The default cells for pictures, which know nothing about the game and are fitted as the run goes."""

from collections.abc import Callable
from operator import itemgetter
from zlib import crc32

from goexplore.errors import InvalidInputError
from goexplore.pictures import Picture
from goexplore.representations.base import FitStatus
from goexplore.representations.dynamic import Dynamic
from goexplore.representations.fitted import Fitted
from goexplore.representations.fixed import Size
from goexplore.representations.located import Locator
from goexplore.representations.memory_roles import Layout, fit_layout
from goexplore.representations.size_search import MAX_FRAMES
from goexplore.representations.traces import Trace, TraceLog
from goexplore.simulators import Simulator

FIRST_FIT_FRAMES = 4000
FIT_SPACING = 1.7
"""A fit is due whenever frames have grown by this factor."""
URGENT_FIT_SPACING = 1.3
FLOOD_FIT_SPACING = 1.05
"""A byte that was quiet may turn noisy in a new area, and then every rollout goes to its false cells."""
FRAMES_PER_CELL = (30, 5000)
"""Outside this range the archive is too fine or too coarse, and a fit is urgent."""
MIN_TRACES = 8


class DownscaledOptions(Size):
    use_memory: bool = True
    """Whether keys may come from a console's memory. If not, they come from the screen."""
    layout: Layout | None = None
    """The bytes of memory that make up a key, once a fit has found a position among them."""


class Downscaled(Dynamic):
    """The position, area and inventory that a console's memory reveals, or else the downscaled screen."""

    name = "downscaled"
    Options = DownscaledOptions
    feature_names = ("area", "spot", "context", "lives")

    def __init__(self, simulator: Simulator, options: DownscaledOptions) -> None:
        super().__init__(simulator, options)
        self._reads_memory = options.use_memory and bool(simulator.ram())
        self._log = TraceLog()
        self._trace = Trace(0, [], [])
        self._layout = layout = options.layout
        if layout:
            if not self._reads_memory:
                raise InvalidInputError("A layout needs an Atari game and `use_memory`.")
            self._area, self._context = _reader(layout.area), _reader(layout.context)
            self._rest = _reader([*layout.area, *layout.context, *layout.quiet])
        if layout and layout.position:
            area, x, y = self._area, layout.position[0][0], layout.position[-1][0]
            self.locator = Locator(lambda ram: (area(ram), ram[x], ram[y]), self._context, (x, y))

    def key(self) -> bytes:
        if not self._layout:
            return super().key()
        ram = self.simulator.ram()
        return _position(self._layout, ram) + self._rest(ram) + b"%d" % self.simulator.lives()

    def features(self) -> tuple[int, ...]:
        lives = self.simulator.lives()
        if not self._layout:
            return 0, _number(self.key()), 0, lives
        ram = self.simulator.ram()
        area = self._area(ram)
        return _number(area), _number(area + _position(self._layout, ram)), _number(self._context(ram)), lives

    def view(self) -> Picture | None:
        return None if self._layout else super().view()

    def begin_rollout(self, length: int) -> None:
        self._trace = Trace(length, [self.simulator.ram()], [])

    def note_step(self, reward: float) -> None:
        if self._reads_memory:
            self._trace.memory.append(self.simulator.ram())
            self._trace.rewards.append(reward)
        if not self._layout:
            super().note_step(reward)

    def end_rollout(self, doomed_steps: int) -> None:
        length, memory, rewards = self._trace
        if (steps := len(rewards) - doomed_steps) > 2:
            self._log.add(Trace(length, memory[: steps + 1], rewards[:steps]))

    def inherit(self, previous: Fitted) -> None:
        if isinstance(previous, Downscaled):
            self._log = previous._log

    @classmethod
    def is_refit_due(cls, options: DownscaledOptions, status: FitStatus) -> bool:
        finest, coarsest = FRAMES_PER_CELL
        is_fitting = finest <= status.frames / max(status.cells, 1) <= coarsest
        spacing = FIT_SPACING if is_fitting else URGENT_FIT_SPACING
        if status.is_flooded and options.layout:
            spacing = FLOOD_FIT_SPACING
        return status.frames >= max(FIRST_FIT_FRAMES, spacing * status.frames_at_last_fit)

    def refit(self, status: FitStatus) -> DownscaledOptions:
        options: DownscaledOptions = self.options
        layout = self._layout
        if len(self._log.traces) >= MIN_TRACES:
            layout = fit_layout(list(self._log.traces), layout)
        # Memory gets a few fits in which to show a position before the costlier search of the screen starts.
        if layout or (self._reads_memory and status.frames < 10 * FIRST_FIT_FRAMES):
            return options.model_copy(update={"layout": layout})
        return options.model_copy(update=self.fit_size(status, MAX_FRAMES).model_dump())


def _position(layout: Layout, ram: bytes) -> bytes:
    return bytes([ram[address] // size for address, size in layout.position])


def _reader(addresses: list[int]) -> Callable[[bytes], bytes]:
    if len(addresses) < 2:
        return lambda ram: bytes(ram[address] for address in addresses)
    pick = itemgetter(*addresses)
    return lambda ram: bytes(pick(ram))


def _number(data: bytes) -> int:
    return crc32(data) >> 1
