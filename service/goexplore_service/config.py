"""How a service is set up."""

import ipaddress
from dataclasses import dataclass, field

DEFAULT_DATABASE = "goexplore.db"
DEFAULT_PORT = 8642


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class ServiceConfig:
    database: str = field(default=DEFAULT_DATABASE, repr=False)
    """A SQLite path or a PostgreSQL URL."""
    host: str = "127.0.0.1"
    port: int | None = None
    """Without one, `DEFAULT_PORT` if it is free and otherwise any free port. 0 is any free port."""
    token: str | None = field(default=None, repr=False)
    plugins: tuple[str, ...] = ()
    lease_seconds: float = 60.0
    """How long a worker has for a lease before its frames are handed out again."""
