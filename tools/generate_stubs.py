"""Generate the Python stubs from `proto/`, or with `--check` fail if they are stale."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SERVICE = ROOT / "service/notelith/v1"
CLIENT = ROOT / "clients/python/src/notelith_client/v1"
# Where generated code names its own Python package. The descriptors' `notelith.v1` must stay.
PACKAGE = re.compile(
    r"(?<=^from )notelith(?=\.v1 import )|(?<=DESCRIPTOR, ')notelith(?=\.v1\.\w+_pb2')",
    re.MULTILINE,
)


def generate() -> dict[Path, str]:
    """Return the text of every generated file, by its place in the checkout."""
    protos = sorted(str(p.relative_to(ROOT / "proto")) for p in ROOT.glob("proto/**/*.proto"))
    plugins = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I."]
        messages = [f"--python_out={out}", f"--mypy_out=quiet:{out}"]
        stubs = [f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet,only_sync:{out}"]
        subprocess.run(
            [*protoc, *messages, *stubs, *protos],
            cwd=ROOT / "proto",
            env=os.environ | {"PATH": f"{plugins}{os.pathsep}{os.environ['PATH']}"},
            check=True,
        )
        texts = {p.name: p.read_text("utf-8") for p in Path(out).glob("notelith/v1/*")}
    # The server builds its handlers from descriptors, so only the client has gRPC stubs.
    files = {SERVICE / name: text for name, text in texts.items() if "_pb2_grpc." not in name}
    for name, text in texts.items():
        if "_pb2_grpc." not in name or "_service_pb2_grpc." in name:
            files[CLIENT / name] = PACKAGE.sub("notelith_client", text)
    return files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    wanted = generate()
    found = {p for folder in {p.parent for p in wanted} for p in folder.glob("*_pb2*.py*")}
    stale = [
        path
        for path in sorted(found | wanted.keys())
        if path not in found or path.read_text("utf-8") != wanted.get(path)
    ]
    for path in stale:
        if check:
            print(f"stale: {path.relative_to(ROOT)}; run `make stubs`")
        elif path in wanted:
            path.write_text(wanted[path], "utf-8")
        else:
            path.unlink()
    return int(check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
