"""Bringing a simulator back to a stored cell."""

from goexplore.compression import Compressor
from goexplore.pictures import Picture
from goexplore.protocol import Root, Route, Start
from goexplore.simulators import Simulator


class Returner:
    """Knows a run's root, which trajectories start from and stored data is compressed against."""

    def __init__(self, simulator: Simulator, root: Root) -> None:
        self.simulator = simulator
        self.snapshots = Compressor(root.snapshot, "snapshot")
        self.frames = Compressor(root.frame, "frame")
        self._root = root.snapshot, Picture.from_bytes(root.frame)

    def go_to_root(self, seed: int | None = None) -> None:
        if seed is None:
            self.simulator.restore(*self._root)
        else:
            self.simulator.reset(seed)

    def replay(self, route: Route) -> float:
        """Play a route from the root and return its score."""
        self.go_to_root(route.seed)
        return self.simulator.play(self.simulator.traits.actions.decode(route.actions))

    def go_to(self, start: Start) -> None:
        if start.snapshot is None:
            self.replay(start.route or Route(b""))
        else:
            frame = None if start.frame is None else Picture.from_bytes(self.frames.unpack(start.frame))
            self.simulator.restore(self.snapshots.unpack(start.snapshot), frame)
