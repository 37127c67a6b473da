"""For a long run: FOLDER_SECONDS=1200 pytest -s tests/guarantees/test_folder_model.py

`FOLDER_SEED` is the first seed. A failing trial leaves a `log` of all that happened in its folder.
"""

import itertools
import os
import shutil
import subprocess
import time
from collections import Counter

from support.folder_model import World
from support.stores import opened

SECONDS = float(os.environ.get("FOLDER_SECONDS", 0))
SEED = int(os.environ.get("FOLDER_SEED", 1))
QUICK_TRIALS = 3
LIVES = 20


def can_mount(place):
    place.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "tmpfs", place], capture_output=True)
    return not mounted.returncode and not subprocess.run(["umount", place]).returncode


def trial(home, victims, mounts, tally):
    with opened(home / "store") as api:
        World(home, api).begin()
    try:
        for life in range(1, LIVES + 1):
            tally["kills"] += victims.run("live_in_folders", home, life=life, can_mount=mounts)
    finally:
        for place in filter(os.path.ismount, (home / "places").iterdir()):
            subprocess.run(["umount", "--lazy", place], check=True)
    victims.run("live_in_folders", home, life=LIVES + 1, can_mount=mounts, settle=True)
    with opened(home / "store") as api:
        assert World(home, api).lost() == [], home / "log"
        assert api.ListFolders().folders[0].unwritten_count == 0, home / "log"
        api.assert_sound()
    log = (home / "log").read_text()
    tally["words"] += len((home / "written").read_text().split())
    for what in ("  pass", "vanish", "copy", "refused"):
        tally[what.strip()] += log.count(f"\n{what} ")
    shutil.rmtree(home)


def test_all_text_that_nobody_deleted_ends_in_a_file(tmp_path, victims):
    mounts, tally, until = can_mount(tmp_path / "probe"), Counter(), time.monotonic() + SECONDS
    for seed in itertools.count(SEED):
        trial(tmp_path / str(seed), victims, mounts, tally)
        tally["trials"] += 1
        if tally["trials"] >= QUICK_TRIALS and time.monotonic() >= until:
            break
    assert tally["kills"] > 0 < tally["words"]
    print("", *(f"{count:9,} {what}" for what, count in sorted(tally.items())), sep="\n")
