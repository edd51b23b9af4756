"""Logging for the commands that run unattended."""

import logging
import os
import time

_PACKAGES = ("goexplore", "goexplore_cli", "goexplore_explore", "goexplore_robustify", "goexplore_service")


def start_logging() -> None:
    """One line per event on stderr, in UTC so that the logs of several machines line up."""
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ")
    for package in _PACKAGES:
        logging.getLogger(package).setLevel("DEBUG" if os.environ.get("GOEXPLORE_DEBUG") else "INFO")
