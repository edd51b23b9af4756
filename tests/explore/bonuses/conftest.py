import pytest
import torch


@pytest.fixture(autouse=True, scope="package")
def one_thread():
    """Several threads only slow these tiny networks down."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
