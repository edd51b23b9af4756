"""`goexplore serve`: the service and the UI alone."""

import logging
from contextlib import suppress

from goexplore.errors import GoExploreError, NotFoundError, UnavailableError
from goexplore_cli.app import Db, Host, Plugins, Port, app

logger = logging.getLogger(__name__)

JOURNAL_SECONDS = 2


@app.command()
def serve(host: Host = "127.0.0.1", port: Port = None, plugins: Plugins = None, db: Db = None) -> None:
    """Serve the REST API and the UI, without workers."""
    from goexplore_cli.connecting import service_config, start_service
    from goexplore_cli.logs import start_logging
    from goexplore_cli.output import say
    from goexplore_cli.stopping import stop_on_signals

    stop = stop_on_signals()
    start_logging()
    with start_service(service_config(db, plugins, host, port)) as server:
        from goexplore_service.journal import Journal
        from goexplore_service.storage.postgres_lock import TAKEN_OVER

        say(f"Serving {server.context.database.name} at {server.link}")
        journal = Journal(server.context.runs)
        while not stop.wait(JOURNAL_SECONDS):
            if server.context.database.is_lost.is_set():
                raise GoExploreError(TAKEN_OVER)
            with suppress(UnavailableError, NotFoundError):  # the next update catches up
                journal.update()
        logger.info("Stopping once the requests in flight are answered")
