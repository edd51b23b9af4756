"""A real Ray cluster that speaks to nothing but this machine's loopback address."""

import shutil
import tempfile
from contextlib import contextmanager

import pytest

# Ray reads these when it is imported, in every one of its processes.
ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or it finds its address by routing to a public DNS server
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "disabled",
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}


@contextmanager
def ray_cluster():
    """Yields the cluster and a function that adds a node, the head first."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before it was set up"
        # Even with the dashboard and usage statistics off, this process would ask the cloud providers'
        # metadata addresses where it runs, and tell Ray's server that statistics are off.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        folder = tempfile.mkdtemp(prefix="ray-", dir="/tmp")  # the paths of its sockets must be short
        patch.setenv("RAY_TMPDIR", folder)
        cluster = Cluster(enable_token_auth=False)

        def add_node(cpus):
            return cluster.add_node(
                num_cpus=cpus,
                resources={"TPU": 0},  # a TPU that it found would be looked up in the cloud's metadata
                node_ip_address="127.0.0.1",
                include_dashboard=False,
                include_log_monitor=False,
                no_monitor=True,
            )

        try:
            yield cluster, add_node
        finally:
            cluster.shutdown()
            shutil.rmtree(folder, ignore_errors=True)
