"""Generate the Python stubs from `proto/`, or with `--check` fail if they are stale."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SERVICE = ROOT / "service/notelith/v1"


def generate() -> dict[Path, str]:
    """Return the text of every generated file, by its place in the checkout."""
    protos = sorted(str(p.relative_to(ROOT / "proto")) for p in ROOT.glob("proto/**/*.proto"))
    plugins = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as out:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I."]
        subprocess.run(
            [*protoc, f"--python_out={out}", f"--mypy_out=quiet:{out}", *protos],
            cwd=ROOT / "proto",
            env=os.environ | {"PATH": f"{plugins}{os.pathsep}{os.environ['PATH']}"},
            check=True,
        )
        return {SERVICE / p.name: p.read_text("utf-8") for p in Path(out).glob("notelith/v1/*")}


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
