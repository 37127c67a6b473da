"""What Tab offers: the language's words, and the labels, verbs and fields of the sources."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from notelith.cli.commands.find import answers
from notelith.cli.commands.find.shell import words
from notelith.cli.commands.find.shell.interpreter import COMMANDS, FORMATS, Interpreter
from notelith.cli.commands.find.shell.tokens import Token, is_command, tokens_of
from notelith.cli.output import printable
from notelith.core.errors import NotelithError
from notelith.core.statement_text import BUILT_IN_PROPERTIES, written
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse

_MOST_NAMES = 10_000
# The keyboard waits for the inventory.
_INVENTORY_SECONDS = 3.0
_NAMESPACES = {name.partition(".")[0] for name in words.FUNCTIONS if "." in name}


class StatementCompleter(Completer):
    """Completes by what stands before the cursor: a label after `(n:`, a field after `n.`."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._inventory: dict[str, list[str]] = {}

    def forget(self) -> None:
        """Have the inventory read again at its next use, since notes and sources may change."""
        self._inventory.clear()

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        """Yield the words that begin with the one at the cursor, in any case."""
        typed = document.text_before_cursor
        begun, offers = self._for_command(typed) if is_command(typed) else self._for_code(typed)
        wanted = begun.lstrip("`").casefold()
        for offer in dict.fromkeys(offers):
            if offer.lstrip("`").casefold().startswith(wanted):
                yield Completion(offer, -len(begun), display=printable(offer))

    def _for_command(self, typed: str) -> tuple[str, Iterable[str]]:
        name, *arguments = typed.lstrip().split(" ")
        if not arguments:
            return name, COMMANDS
        offers: Iterable[str] = ()
        if name == ":format":
            offers = FORMATS
        elif name == ":param":
            offers = sorted(self._interpreter.request.parameters)
        elif name == ":source":
            with suppress(NotelithError):
                session = self._interpreter.session
                reply = session.pages("ListSources", ListSourcesRequest(), ListSourcesResponse)
                offers = [source.name for source in reply.sources]
        return arguments[-1], offers

    def _for_code(self, typed: str) -> tuple[str, Iterable[str]]:
        tokens = tokens_of(typed)
        last = tokens[-1] if tokens else Token("blank", "")
        begun = tokens.pop().text if last.kind == "name" or last.text.startswith("`") else ""
        if not begun and last.kind in ("comment", "text", "unclosed"):
            return "", ()
        code = [token.text for token in tokens if token.is_code]
        earlier, owner, sign = ["", "", "", *code][-3:]
        opened = _open_brackets(code)
        bracket = code[opened[-1]] if opened else ""
        if sign.upper() == "CALL":
            return begun, words.PROCEDURES
        if sign == "." and earlier.upper() == "CALL":
            return f"{owner}.{begun}", words.PROCEDURES
        if sign == "." and owner.lower() in _NAMESPACES:
            return f"{owner}.{begun}", words.FUNCTIONS
        if sign == "$":
            return begun, map(written, sorted(self._interpreter.request.parameters))
        if sign == "." or (sign in ("{", ",") and _is_pattern_map(code, opened)):
            return begun, [*self._names("fields"), *BUILT_IN_PROPERTIES]
        if sign in (":", "|") and bracket == "[" and code[opened[-1] - 1] == "-":
            return begun, self._names("verbs")
        if (sign == ":" and bracket != "{") or (sign == "|" and earlier in (":", "|")):
            return begun, self._names("labels")
        if columns := _columns_to_yield(code):
            return begun, columns
        return begun, [*words.KEYWORDS, *words.FORMS, *words.FUNCTIONS]

    def _names(self, kind: str) -> list[str]:
        """The first column of an inventory procedure. Empty if that cannot be read now."""
        if kind not in self._inventory:
            request = deepcopy(self._interpreter.request)
            request.statement = f"CALL notes.{kind}()"
            request.max_rows, request.max_seconds = _MOST_NAMES, _INVENTORY_SECONDS
            self._inventory[kind] = []
            with suppress(NotelithError):
                rows = answers.fetch(self._interpreter.session, request).rows
                self._inventory[kind] = [written(row.values[0].text) for row in rows]
        return self._inventory[kind]


def _open_brackets(code: list[str]) -> list[int]:
    """Where the brackets that are still open stand, the innermost last."""
    opened: list[int] = []
    for at, token in enumerate(code):
        if token in ("(", "[", "{"):
            opened.append(at)
        elif token in (")", "]", "}"):
            del opened[-1:]
    return opened


def _is_pattern_map(code: list[str], opened: list[int]) -> bool:
    """Whether the cursor is directly in the map of a node, as in `(n {`, and not of a call."""
    if [code[at] for at in opened[-2:]] != ["(", "{"]:
        return False
    before = code[opened[-2] - 1] if opened[-2] else ""
    return before.upper() == "MATCH" or not before.isidentifier()


def _columns_to_yield(code: list[str]) -> tuple[str, ...]:
    """The columns of the last procedure called, if the cursor is in the list after its YIELD."""
    upper, end = [token.upper() for token in code], len(code)
    while end > 2 and upper[end - 1] == ",":
        end -= 2
    if upper[end - 1 : end] != ["YIELD"] or "CALL" not in upper[:end]:
        return ()
    call = max(at for at in range(end) if upper[at] == "CALL")
    name = "".join(upper[call + 1 : call + 4])
    return next((own for key, own in words.PROCEDURES.items() if key.upper() == name), ())
