from goexplore_explore.findings import Path


def actions_to(path, length):
    earlier = actions_to(path.parent, path.start) if isinstance(path.parent, Path) else []
    return earlier + path.actions[: length - path.start]
