"""Graphs in and out as CSV, and a rename in many notes. Each figure is the whole command."""

import csv
import random
import shutil
import subprocess
import sys

import pytest

from bench.corpus import Corpus
from bench.driving import NOTELITH, fresh_folders, in_turns, notelith, seconds

EDGES_PER_NODE = 10
# Prints the most anonymous memory that a command had, which leaves out the store's map.
PEAK = """
import re, subprocess, sys, time
child, peak = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL), 0
while child.poll() is None:
    found = re.search(r"RssAnon:\\s+(\\d+)", open(f"/proc/{child.pid}/status").read())
    peak = max(peak, int(found[1]) if found else 0)
    time.sleep(0.02)
print(peak * 1024)
sys.exit(child.returncode)
"""


def write_graph(folder, nodes, edges_per_node):
    folder.mkdir()
    rng = random.Random(1)
    with (folder / "nodes.csv").open("w", newline="") as file:
        rows = ([f"n{n}", "person", f"Person {n}", n % 90] for n in range(nodes))
        csv.writer(file).writerows([["id", "type", "title", "age"], *rows])
    with (folder / "edges.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["source", "target", "type", "since"])
        for _ in range(nodes * edges_per_node):
            a, b = rng.randrange(nodes), rng.randrange(nodes)
            writer.writerow([f"n{a}", f"n{b}", "knows", rng.randrange(1990, 2026)])
    return folder


def load(files, store):
    return notelith("import", files, "--format", "csv", "--store", store)


@pytest.fixture(scope="module")
def graph(corpus, vaults_folder, scratch):
    """The CSV files, a store that has them, and its notes as Markdown."""
    files = write_graph(vaults_folder / "csv", corpus.count, EDGES_PER_NODE)
    store, markdown = scratch / "graph", vaults_folder / "markdown"
    assert load(files, store)["edges"] == corpus.count * EDGES_PER_NODE
    notelith("export", markdown, "--store", store)
    yield files, store, markdown
    for folder in (files, store, markdown):
        shutil.rmtree(folder)


@pytest.fixture
def against(benchmark, workspace, rounds):
    def timed(work):
        return lambda folder: seconds(lambda: work(folder))

    folders = fresh_folders(workspace)
    return lambda own, other: in_turns(benchmark, folders, timed(own), timed(other), rounds(3))


def test_csv_against_markdown(against, graph):
    files, _, markdown = graph
    against(lambda to: load(files, to), lambda to: notelith("import", markdown, "--store", to))


def test_csv_against_ladybug(against, graph):
    ladybug = pytest.importorskip("ladybug")

    def copy(folder):
        database = ladybug.Database(str(folder / "graph"))
        run = ladybug.Connection(database).execute
        run("CREATE NODE TABLE N (id STRING PRIMARY KEY, type STRING, title STRING, age INT64)")
        run("CREATE REL TABLE E (FROM N TO N, type STRING, since INT64)")
        for table, name in (("N", "nodes"), ("E", "edges")):
            run(f"COPY {table} FROM '{graph[0] / name}.csv' (HEADER = true)")
        database.close()

    against(lambda to: load(graph[0], to), copy)


def test_csv_export(against, graph):
    files, store, _ = graph
    against(
        lambda to: notelith("export", to, "--format", "csv", "--store", store),
        lambda to: load(files, to),
    )


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_csv_memory(benchmark, graph, corpus, workspace):
    """Three times the edges among the same nodes."""

    def peak(*arguments):
        return int(subprocess.check_output([sys.executable, "-c", PEAK, NOTELITH, *arguments]))

    def peaks(files, name):
        where = "--format", "csv", "--store", workspace / name
        return peak("import", files, *where), peak("export", workspace / f"{name}-out", *where)

    larger = write_graph(workspace / "csv", corpus.count, 3 * EDGES_PER_NODE)
    both = benchmark.pedantic(lambda: [*peaks(graph[0], "small"), *peaks(larger, "large")])
    keys = "import_small", "export_small", "import_large", "export_large"
    benchmark.extra_info.update(zip(keys, both, strict=True))


def test_rename_tag(benchmark, corpus, vaults_folder, workspace, rounds):
    count, vault = corpus.count // 5, vaults_folder / "tagged"
    Corpus(count).write(vault)
    for path in vault.rglob("*.md"):
        with path.open("a") as file:
            file.write("\nKept for later. #to-read\n")

    def rename(store):
        notelith("import", vault, "--store", store)
        replies = []
        command = "rename", "tag", "to-read", "queue", "--store", store
        took = seconds(lambda: replies.append(notelith(*command)))
        assert replies[0]["changed_count"] == count
        return took

    def load_notes(store):
        return seconds(lambda: notelith("import", vault, "--store", store))

    in_turns(benchmark, fresh_folders(workspace), rename, load_notes, rounds(3))
    shutil.rmtree(vault)
