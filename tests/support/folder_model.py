"""People, programs and a binding, all at work on one source and its folders.

Every piece of text is a word that is written once. The model is two lists on the disk: `written`
has each word, and `trash/` whatever a person or a program has deleted or overwritten. A word that
is in the first and not in the second must end in a file.

A life is one process. Its binding is the real one, and the others act between its passes and
between its very system calls, until SIGKILL ends it at one of those. A seed decides it all.
"""

import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.embedded import EmbeddedCaller
from notelith.folders import binding, guard
from notelith.folders.ledger import LEDGERS
from notelith.folders.recognition import OtherFolder
from notelith.folders.sync import Pairing
from support.api import Api

NAMES = [f"{folder}{name}.md" for folder in ("", "p/", "q/", "p/r/") for name in "abc"]
# Nobody touches these, so that a copy of the folder is usually known for one.
ANCHORS = {f"kept/{number}.md": f"anchor {number}\n" for number in range(30)}
STEPS = {os.replace, os.rename, os.link, os.unlink, os.fsync, os.rmdir, os.mkdir, os.open}
STEPS |= {_native.exchange_files, _native.rename_to_new}
_WORD = re.compile(rb"w\d+x\d+")
_EXPECTED = {Reason.NOTE_NOT_FOUND, Reason.NOTE_EXISTS, Reason.FOLDER_REFUSED}


def words_under(folder):
    """In the files that a person would find: no hidden file of ours counts."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {word for path in files for word in _WORD.findall(path.read_bytes())}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class World:
    """All of its state is on the disk, but for the files that it holds open."""

    def __init__(self, home, api, life=0, can_mount=False):
        self.home, self.api, self.can_mount = home, api, can_mount
        self.rng = random.Random(f"{home.name} {life}")
        self._names = (f"w{life}x{number}" for number in itertools.count())
        self._open = []

    def begin(self):
        for name in ("places/0", "trash", "stash", "away", "others", "synced"):
            (self.home / name).mkdir(parents=True)
        (self.home / "written").touch()
        for path, text in ANCHORS.items():
            put(self.home / "places/0" / path, text)
        self.sync(self.home / "places/0")

    def places(self):
        return sorted((self.home / "places").iterdir())

    def is_away(self, place):
        return os.path.ismount(place) or (self.home / "away" / place.name).exists()

    def pairing(self, place, **options):
        return Pairing(self.api.caller, place, "", self.home / "store" / LEDGERS, **options)

    def sync(self, place):
        with self.pairing(place) as pairing:
            report = pairing.sync()
        self.mark_synced(place)
        return report

    def mark_synced(self, place):
        (self.home / "synced" / place.name).write_text("")

    def log(self, *what):
        with (self.home / "log").open("a") as file:
            print(*what, file=file)

    @contextmanager
    def word(self):
        """It counts as written once the `with` ends well."""
        yield f"{(word := next(self._names))}\n"
        with (self.home / "written").open("a") as file:
            print(word, file=file)
        self.log("  wrote", word)

    def bin(self):
        return self.home / "trash" / next(self._names)

    def act(self):
        acts = [self.append, self.save, self.remove, self.rename, self.hold_open, self.write_on] * 3
        acts += [self.call_write, self.call_edit, self.call_move, self.call_delete] * 3
        acts += [self.attach, self.call_move_folder, self.call_undo, self.import_other]
        acts += [self.stash, self.unstash, self.vanish, self.come_back, self.come_back]
        act, place = self.rng.choice(acts), self.rng.choice(self.places())
        found = (path for path in place.rglob("[!.]*.md") if path.parent.name != "kept")
        names = sorted({*NAMES, *(path.relative_to(place).as_posix() for path in found)})
        name, other = self.rng.sample(names, 2)
        if self.is_away(place) and not act.__name__.startswith(("call", "come", "import")):
            return
        self.log(act.__name__, place.name, name, other)
        try:
            act(place, name, other)
        except NotelithError as error:
            assert error.reason in _EXPECTED, error.message
        # The second is a lease that the binding holds, which a blocking open would wait for.
        except (FileNotFoundError, BlockingIOError):
            pass

    def _descriptor(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o644)

    def append(self, place, name, _):
        self.hold_open(place, name, _)
        os.close(self._open.pop())

    def hold_open(self, place, name, _):
        self._open.append(self._descriptor(place / name))
        with self.word() as word:
            os.write(self._open[-1], word.encode())

    def write_on(self, *_):
        for descriptor in self._open:
            with self.word() as word:
                os.write(descriptor, word.encode())
        if self._open and self.rng.random() < 0.7:
            os.close(self._open.pop(0))

    def save(self, place, name, _):
        """As an editor does. What is written to the old file from now on, it has thrown away."""
        path = place / name
        with self.word() as word:
            (saved := path.with_name(".saving")).write_text(path.read_text() + word)
            if any(os.path.samestat(os.fstat(each), path.stat()) for each in self._open):
                path.rename(self.bin())
            saved.rename(path)

    def remove(self, place, name, _):
        (place / name).rename(self.bin())

    def rename(self, place, name, other):
        (place / name).stat()
        with suppress(FileNotFoundError):
            self.remove(place, other, None)
        (place / other).parent.mkdir(parents=True, exist_ok=True)
        (place / name).rename(place / other)

    def attach(self, place, name, _):
        with self.word() as word:
            put((place / name).with_name(f"{word.strip()}.png"), word)

    def stash(self, place, *_):
        for name in NAMES:
            with suppress(FileNotFoundError):
                to = self.home / "stash" / f"{next(self._names)} {place.name}" / name
                to.parent.mkdir(parents=True)
                (place / name).rename(to)

    def unstash(self, place, *_):
        for path in sorted((self.home / "stash").glob("*/**/*.md")):
            stash, _, name = path.relative_to(self.home / "stash").as_posix().partition("/")
            if not (place / name).exists():
                if stash.split()[1] != place.name:
                    # It never returns to the copy that it left, where it has so been deleted.
                    shutil.copy(path, self.bin())
                (place / name).parent.mkdir(parents=True, exist_ok=True)
                path.rename(place / name)

    def vanish(self, place, *_):
        """The disk goes, and leaves a mount point with nothing, a stray file or an old copy."""
        if self.can_mount and self.rng.random() < 0.5:
            subprocess.run(["mount", "-t", "tmpfs", "tmpfs", place], check=True)
            # At a place that was never synced, an old copy is by design the folder on a new disk.
            has_copy = self.rng.random() < 0.5 and (self.home / "synced" / place.name).exists()
            for path, text in ANCHORS.items() if has_copy else ():
                put(place / path, text)
        else:
            place.rename(self.home / "away" / place.name)
            place.mkdir()
        if self.rng.random() < 0.5:
            put(place / "stray.md", "stray\n")

    def come_back(self, place, *_):
        """Whatever was written to the mount point is gone."""
        if os.path.ismount(place):
            subprocess.run(["umount", "--lazy", place], check=True)
        elif self.is_away(place):
            # Kept, so that no later folder gets its inode.
            place.rename(self.home / "away" / next(self._names))
            (self.home / "away" / place.name).rename(place)

    def _discard_note(self, name):
        with suppress(NotelithError):
            self.bin().write_text(self.api.GetNote(ref=name).note.content)

    def call_write(self, _, name, __):
        with self.word() as word:
            self.api.write(name, word, create_only=True)

    def call_edit(self, _, name, __):
        with self.word() as word:
            self.api.EditNote(ref=self._id(name), edits=[{"append": word}])

    def call_move(self, _, name, other):
        self.api.MoveNote(ref=self._id(name), path=other, path_only=True)

    def call_move_folder(self, *_):
        old, new = self.rng.sample(["p", "q", "p/r"], 2)
        self.api.MoveFolder(folder=old, new_folder=new, keep_links=True)

    def call_delete(self, _, name, __):
        self._discard_note(id := self._id(name))
        self.api.DeleteNote(ref=id)

    def call_undo(self, *_):
        (change,) = self.api.ListChanges(page_size=1).changes
        if change.operation in ("MoveFolder", "DeleteNote"):
            self.api.UndoRevision(revision=change.revision)

    def _id(self, name):
        files = (file for reply in self.api.ExportNotes(omit_data=True) for file in reply.files)
        return next((file.id for file in files if file.path == name), "id:999999")

    def import_other(self, _, name, __):
        """It may replace a note only if no folder has a file for it."""
        before = self.api.files().get(name, b"")
        reply = self.api.load({name: (word := f"{next(self._names)}\n")}, folder="/elsewhere")
        if reply.updated:
            self.bin().write_bytes(before)
        if not reply.failed:
            with (self.home / "written").open("a") as file:
                file.write(word)

    def between_lives(self):
        """Another folder tries its luck, or the folder is copied, or moved."""
        place, chance = self.rng.choice(self.places()), self.rng.random()
        if chance < 0.15:
            other = self.home / "others" / next(self._names)
            with self.word() as word:
                put(other / self.rng.choice(NAMES), word)
            with suppress(OtherFolder):
                self.sync(other)
                raise AssertionError("another folder was synced")
        elif chance < 0.3 and not self.is_away(place):
            new = place.with_name(next(self._names))
            if chance < 0.25 and len(self.places()) < 3:
                self.log("copy", place.name, new.name)
                shutil.copytree(place, new, ignore=shutil.ignore_patterns(".*"))
            else:
                self.log("move", place.name, new.name)
                place.rename(new)

    def bind(self, place, stopped, allow_deletes=False):
        """Returns the reports."""
        reports = []

        def passed(report):
            reports.append(report)
            self.mark_synced(place)
            self.log(
                "  pass", place.name, *map(" ".join, report.steps), *report.held, *report.failed
            )

        with self.pairing(place) as pairing:
            listener = SimpleNamespace(passed=passed, troubled=self.log)
            binding.Binding(pairing, listener).run(stopped, allow_deletes=allow_deletes)
        return reports

    def settle(self):
        """Bring every disk back, and bind each place until nothing is left to do."""
        for place in self.places():
            self.come_back(place)
        for _ in range(10):
            reports = []
            for place in self.places():
                with suppress(OtherFolder):
                    reports += self.bind(place, lambda: True, allow_deletes=True)
            if not any(report.steps for report in reports):
                return
        raise AssertionError("the folders never settle")

    def lost(self):
        written = set((self.home / "written").read_bytes().split())
        kept = (words_under(self.home / name) for name in ("places", "others", "stash", "trash"))
        return sorted(written.difference(*kept))


class _EagerWatcher:
    """Always has news, so that a life needs no waiting."""

    running, fault = True, ""

    def __init__(self, _):
        self.cover = lambda _: False
        self.heard = lambda: True
        self.close = lambda: None


def live(home, life, can_mount, settle=False):
    """Runs in a process of its own, which it may kill."""
    binding.Watcher, binding._QUIET_SECONDS, binding._RETRY_SECONDS = _EagerWatcher, 0, 0
    binding._GRACE_SECONDS = 0
    guard.MOST_DELETES, guard.LARGEST_SHARE = 3, 12
    with closing(EmbeddedCaller(home / "store", "model")) as caller:
        world = World(home, Api(caller), life, can_mount)
        if settle:
            world.settle()
            return
        rng, turns, steps = world.rng, itertools.count(), itertools.count()
        world.between_lives()
        for _ in range(rng.randrange(6)):
            world.act()
        place, death = rng.choice(world.places()), rng.randrange(400)

        def on_call(frame, event, function):
            if event in ("c_call", "c_return") and function in STEPS:
                if next(steps) == death:
                    world.log("killed at", event, function.__name__, frame.f_code.co_name)
                    os.kill(os.getpid(), signal.SIGKILL)
                # The store's own calls are inside its transactions.
                is_ours = re.search("/folders/|/pathlib", frame.f_code.co_filename)
                if is_ours and rng.random() < 0.03:
                    world.log("at", event, function.__name__, frame.f_code.co_name)
                    world.act()

        def stopped():
            sys.setprofile(None)
            for _ in range(rng.randrange(4)):
                world.act()
            sys.setprofile(on_call)
            return next(turns) > 6

        allow_deletes = rng.random() < 0.3 and not world.is_away(place)
        world.log("life", life, place.name, "allowing deletes" * allow_deletes)
        sys.setprofile(None if allow_deletes else on_call)
        try:
            if rng.random() < 0.15:
                world.log("  once", *map(" ".join, world.sync(place).steps))
            else:
                world.bind(place, stopped, allow_deletes)
        except NotelithError as error:
            assert error.reason is Reason.FOLDER_REFUSED, error.message
            world.log("refused", error.message)
        except OSError as error:
            world.log("failed", error)
        finally:
            sys.setprofile(None)
