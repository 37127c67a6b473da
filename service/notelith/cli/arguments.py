"""Parsed arguments, the types that read them, and the error for wrong usage."""

import argparse
import os
from pathlib import Path

Args = argparse.Namespace


GLOBAL_DEFAULTS = {
    "source": "",
    "json": False,
    "tls": False,
    "insecure": False,
    **dict.fromkeys(("store", "server", "actor", "config", "consistency")),
    **dict.fromkeys(("token_file", "tls_ca", "client_cert", "client_key")),
}


class UsageError(Exception):
    """The command was called wrongly: exit status 2."""


def text(value: str) -> str:
    """Convert a text argument, checking that it is valid Unicode. This is the default type."""
    try:
        value.encode()
    except UnicodeEncodeError:
        # The locale could not decode these bytes, which may still be UTF-8.
        try:
            return os.fsencode(value).decode()
        except UnicodeError:
            raise argparse.ArgumentTypeError(f"{value!a} is not valid UTF-8") from None
    return value


def file_path(value: str) -> Path:
    """Convert a path argument, rejecting an empty one."""
    # An unset shell variable must not come to mean the current folder.
    if not value:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(value)
