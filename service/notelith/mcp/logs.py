"""A log that holds no caller's text."""

import logging
import traceback


class _Discreet(logging.Formatter):
    """A library's message, or any exception's, may quote a request. Where it arose cannot."""

    def format(self, record: logging.LogRecord) -> str:
        is_ours = record.name.startswith("notelith")
        said = record.getMessage() if is_ours else f"{record.name}, in {record.funcName}"
        line = f"notelith: {record.levelname.lower()}: {said}"
        if not (record.exc_info and (error := record.exc_info[1])):
            return line
        return f"{line}\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}"


def start() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Discreet())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
