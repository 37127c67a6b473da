"""Limited tokens, and their answers in a form that two stores can be compared by."""

import re
from itertools import takewhile

from google.protobuf.json_format import MessageToDict

from notelith.core.errors import NotelithError
from support.api import Api

SHARED = "---\nlane: shared\n{}---\n{}\n"
# These count the whole store's changes, or tell the time.
_VARYING = re.compile(r"revision|etag|_time$|_token$|^store_id$|^time$")


def shared(body, head=""):
    return SHARED.format(head, body)


def grant(owner, role="ROLE_READ", name="guest", **scope):
    secret = owner.CreateToken(token={"name": name, "role": role, **scope}).secret
    return Api(owner.caller.on_behalf_of(secret))


def answer(api, owner, rpc, fields):
    """With each id replaced by its path, and without what may vary."""

    def path(found):
        stored = owner.ListVersions(ref=found[0]).versions[0].path
        # The owner's spelling of an entity's path may be another lane's.
        return stored.lower() if "/entities/" in stored else stored

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items() if not _VARYING.search(key)}
        if isinstance(value, list):
            return sorted(map(plain, value), key=str)
        if isinstance(value, str):
            value = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z|revision \d+", "", value)
            return re.sub(r"id:\d+", path, value)
        return value

    try:
        reply = getattr(api, rpc)(**fields)
        if rpc == "Watch":
            last, replies = owner.GetStatus().revision, reply
            owner.write("End.md", shared("."))
            reply = [
                r for r in takewhile(lambda r: r.revision <= last, replies) if r.change.revision
            ]
            owner.PurgeNote(ref="End")
            replies.close()
        replies = [reply] if hasattr(reply, "DESCRIPTOR") else reply
        return [plain(MessageToDict(each, preserving_proto_field_name=True)) for each in replies]
    except NotelithError as error:
        return [error.reason.name, plain(error.message), plain(error.metadata)]
