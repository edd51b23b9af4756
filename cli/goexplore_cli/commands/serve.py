"""`goexplore serve`: the service and the UI alone."""

from goexplore_cli.app import Db, Host, Plugins, Port, app


@app.command()
def serve(host: Host = "127.0.0.1", port: Port = None, plugins: Plugins = None, db: Db = None) -> None:
    """Serve the REST API and the UI, without workers."""
    from goexplore_cli.connecting import service_config
    from goexplore_cli.output import say
    from goexplore_cli.stopping import stop_on_signals
    from goexplore_service.server import Server

    stop = stop_on_signals()
    with Server(service_config(db, plugins, host, port)) as server:
        say(f"Serving {server.context.database.name} at {server.link}")
        stop.wait()
