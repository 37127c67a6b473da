"""Email: each message is an episode, and its headers give the email relations."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.parser import HeaderParser
from email.utils import getaddresses, parsedate_to_datetime
from pathlib import Path

from notelith.core.errors import NotelithError, Reason
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.extractors import Party, RawEvent, mail_text, party
from notelith.services.memory.layout import Memory, digest, tidy

# Stands among the headers for each file that came with the message.
_ATTACHMENT = "Attachment"
_ADDRESS_HEADERS = ("from", "to", "cc", "bcc")
_MESSAGE_ID = re.compile(r"<([^<>\s]+)>")
_PREFIXES = re.compile(r"(?:(?:re|fwd?|aw|wg|sv|tr)\s*(?:\[\d+\]\s*)?:\s*)*", re.IGNORECASE)
_FORWARDED = re.compile(r"(?:fwd?|wg|tr)\s*:", re.IGNORECASE)
_NAME_CHARACTERS = 200
_HEADER = re.compile(rb"[!-9;-~]+:")
_ENVELOPE = re.compile(rb"From (?:\S*\s*$|.*\d:\d\d)")
_ESCAPED_FROM = re.compile(rb">+From ")
# Mail clients part addresses with semicolons too. Quoted names and comments may hold either.
_ADDRESS = re.compile(r"""(?:"(?:[^"\\]|\\.)*"?|\([^()]*\)|[^,;])+""")


def messages(path: str) -> Iterator[bytes]:
    """Yield the raw messages of an mbox file."""
    with Path(path).open("rb") as file:
        yield from _split(file)


def _split(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Each message with its `From ` line, which has the time of delivery.

    The library's reader also splits at a line of prose that starts so, and loses what follows.
    """
    message: list[bytes] = []
    for line in lines:
        if len(message) > 1 and _ENVELOPE.match(message[-1]) and _HEADER.match(line):
            yield b"".join(message[:-1])
            message = message[-1:]
        message.append(line)
    if message:
        yield b"".join(message)


def _unboxed(data: bytes) -> bytes:
    """Remove the escapes and the closing blank line that an mbox adds to a message."""
    lines = [line[1:] if _ESCAPED_FROM.match(line) else line for line in io.BytesIO(data)]
    return b"".join(lines if lines[-1].strip() else lines[:-1])


def read(data: bytes) -> Iterator[RawEvent]:
    """Yield the events of one message or of an mbox. Raises `UNREADABLE_NOTE`."""
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    if not data.startswith(b"From "):
        yield _part(data)
        return
    yield from (_part(_unboxed(each)) for each in _split(io.BytesIO(data)))


def _part(data: bytes) -> RawEvent:
    try:
        message = message_from_bytes(data, policy=policy.default)
        headers = [(name, _decoded(name, value)) for name, value in message.raw_items()]
        if not any(name.lower() in ("from", "date", "message-id") for name, _ in headers):
            raise ValueError("it has no From, Date or Message-ID header")
        names = (part.get_filename() for part in message.walk())
        headers += [(_ATTACHMENT, tidy(mail_text.unescaped(name))) for name in names if name]
        body = mail_text.body(message)
        calendars = (p for p in message.walk() if p.get_content_type() == "text/calendar")
        payloads = (part.get_payload(decode=True) for part in calendars)
        invitations = [each for each in payloads if isinstance(each, bytes)]
    except Exception as error:
        # The library lets several kinds of error out of a damaged message.
        raise NotelithError(Reason.UNREADABLE_NOTE, f"it is not an email: {error}") from None
    text = "".join(f"{name}: {value}\n" for name, value in headers) + f"\n{body}"
    own = {name.lower(): value for name, value in reversed(headers)}
    ids = _MESSAGE_ID.findall(own.get("message-id", ""))
    delivered = " ".join((message.get_unixfrom() or "").split()[2:])
    # Some put the zone before the year.
    delivered = re.sub(r"([+-]\d{4}) (\d{4})$", r"\2 \1", delivered)
    dates = (own.get("date", ""), own.get("received", "").rpartition(";")[2], delivered)
    related = " ".join(own.get(name, "") for name in ("references", "in-reply-to", "message-id"))
    thread = next(iter(_MESSAGE_ID.findall(related)), "")
    return RawEvent(text, ids[0] if ids else "", next(_times(dates), None), thread, invitations)


def _times(dates: Iterable[str]) -> Iterator[int]:
    """Yield each date that can be parsed, in ms since the epoch."""
    for text in dates:
        for parse in (parsedate_to_datetime, datetime.fromisoformat):
            with suppress(ValueError, OverflowError):
                date = parse(text.strip())
                yield round((date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp() * 1000)


def _addresses(line: str) -> Iterator[tuple[str, str]]:
    """Parse (name, address) pairs singly, as the library rejects a whole list for one flaw."""
    surname = ""
    for each in map(str.strip, _ADDRESS.findall(line)):
        if "@" not in each:
            # As in `Roca, Ines <…>`, unless it is a group's name.
            surname = f"{each}, " if each and ":" not in each else ""
            continue
        for name, address in getaddresses([each]):
            if "@" not in address and (bare := _MESSAGE_ID.search(each)):
                name, address = each[: bare.start()].strip(), bare[1]
            if "@" in address:
                is_quoted = len(name) > 1 and name[0] == name[-1] == "'"
                yield name[1:-1] if is_quoted else name and surname + name, address
        surname = ""


def _decoded(name: str, raw: str) -> str:
    """A header on one line. Names are quoted again, so that none can pose as an address."""
    value = tidy(mail_text.unescaped(raw))
    if name.lower() not in _ADDRESS_HEADERS or "=?" not in value:
        return mail_text.header(value)
    pairs = ((re.sub(r'["\\]', r"\\\g<0>", mail_text.header(n)), a) for n, a in _addresses(value))
    return ", ".join(f'"{n}" <{address}>' if n else address for n, address in pairs) or value


def extract(memory: Memory, episode: Episode) -> Iterator[Candidate]:
    """Yield candidates from the headers: people, thread, topic, attachments, labels and lists."""
    ontology, roles = memory.ontology, memory.ontology.email
    headers, me = HeaderParser().parsestr(episode.text), memory.episode_path(episode.id)

    def values(*names: str) -> list[str]:
        return [str(value).strip() for name in names for value in headers.get_all(name, [])]

    def relation(subject: str | Party, role: str, target: str | Party, quote: str) -> Candidate:
        found = {"relation": roles[role], "quote": quote}
        for key, end in (("subject", subject), ("object", target)):
            found |= end.fields(key) if isinstance(end, Party) else {key: end}
        return found

    def document(role: str, name: str, quote: str, *subjects: str | Party) -> Iterator[Candidate]:
        # The word in front keeps a label such as Work from being taken for any other entity.
        name = f"{role.capitalize()} {name[:_NAME_CHARACTERS]}"
        yield {"entity": name, "kind": roles["document"], "sub_kind": role, "quote": quote}
        yield from (relation(subject, role, name, quote) for subject in subjects)

    people: dict[str, list[Party]] = {}
    for header in _ADDRESS_HEADERS:
        for line in values(header):
            for name, address in _addresses(line):
                quote = address if address in line else line
                who, known = party(ontology, mail_text.header(name), address, quote)
                people.setdefault(header, []).append(who)
                yield from known
                is_sender = header == "from"
                yield (
                    relation(who, "sender", me, quote)
                    if is_sender
                    else relation(me, "recipient", who, quote)
                )

    earlier = _MESSAGE_ID.findall(" ".join(values("references")))
    parents = _MESSAGE_ID.findall(" ".join(values("in-reply-to")))[:1] or earlier[-1:]
    for root in [*earlier, *parents, *_MESSAGE_ID.findall(" ".join(values("message-id")))][:1]:
        yield from document("thread", root, root, me)
    subject = next(iter(values("subject")), "")
    if topic := _PREFIXES.sub("", mail_text.header(subject), count=1):
        yield from document("topic", topic, subject, me)
    originals = _MESSAGE_ID.findall(" ".join(values("x-forwarded-message-id")))[:1]
    if originals or _FORWARDED.match(mail_text.header(subject)):
        for original in originals or parents:
            yield relation(me, "forward", memory.episode_path(original), original)
        yield from (relation(who, "forward", me, subject) for who in people.get("from", ()))
    else:
        yield from (relation(me, "reply", memory.episode_path(each), each) for each in parents)
    for name in filter(None, values(_ATTACHMENT)):
        # Two messages' files of one name are seldom one file.
        yield from document("attachment", f"{digest(episode.id, 6)} {name}", name, me)
    for line in values("x-gmail-labels", "keywords", "x-label"):
        labels = next(csv.reader([tidy(line)[: csv.field_size_limit()]], skipinitialspace=True), [])
        for label in filter(None, map(str.strip, labels)):
            yield from document(
                "label", mail_text.header(label), label if label in line else line, me
            )
    for line in values("list-id"):
        name = next(iter(_MESSAGE_ID.findall(line)), line)
        # Anybody else may only have been copied in, or be the list's own address.
        readers = [a.lower() for _, a in getaddresses(values("delivered-to")) if "@" in a]
        yield from (
            {"entity": a, "kind": ontology.parties["address"], "quote": line} for a in readers
        )
        yield from document("list", name, line, *(readers or people.get("from", [])))
