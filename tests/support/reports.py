"""Hand-made leases and reports, for tests of the archive's rules."""

import secrets

import numpy as np

from goexplore.protocol import KNOWN_CELL, ROOT_SEGMENT, VISIT, Find, LeaseRequest, Report, Segment


def take_lease(client, run, worker="test", process="first", **fields):
    return client.lease(run.id, LeaseRequest(worker, process, run.traits.fingerprint, **fields))


def known_cells(lease):
    return {key: (score, length) for key, score, length in np.frombuffer(lease.known, KNOWN_CELL).tolist()}


def features_of(run, **values):
    return [values.get(name, 0) for name in run.feature_names + run.label_names]


def report_of(run, cells=(), visits=(), **fields):
    """`cells` are (key, score, actions from the root); `visits` are (key, rollouts)."""
    defaults = {
        "lease": secrets.token_hex(8),
        "worker": "test",
        "key_version": 0,
        "frames": 40,
        "segments": [Segment(ROOT_SEGMENT, 0, bytes(actions)) for _, _, actions in cells],
        "finds": [
            Find(key, score, len(actions), position, features_of(run))
            for position, (key, score, actions) in enumerate(cells)
        ],
        "visits": np.array(list(visits), VISIT).tobytes(),
    }
    return Report(**defaults | fields)


def archive_of(client, run):
    """Each listed cell's score and actions, by key."""
    return {
        int(cell.key, 16): (cell.score, list(client.route(run.id, cell.id).actions))
        for cell in client.all_cells(run.id)
    }


def cell_with_key(client, run, key):
    (cell,) = [cell for cell in client.all_cells(run.id) if int(cell.key, 16) == key]
    return cell
