"""Run every benchmark and its peers once, and report each target's ratio.

Further arguments go to pytest, as in `-k import`.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from bench import report
from bench.targets import Run, outcomes

HERE = Path(__file__).parent


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("--notes", type=int, help="the size of the corpus (default 100,000)")
    parser.add_argument("--scale", type=int, help="the large corpus's multiple; 0 leaves it out")
    parser.add_argument("--quick", action="store_true", help="a small run, to see that all works")
    parser.add_argument(
        "--basic-memory", metavar="PYTHON", help="a Python that has basic-memory installed"
    )
    parser.add_argument("--vaults", metavar="DIR", help="a folder of real vaults to time too")
    parser.add_argument("--locomo", metavar="FILE", help="LoCoMo's JSON, to measure recall on")
    parser.add_argument("--multihop", metavar="DIR", help="holds hotpotqa.json and musique.json")
    parser.add_argument("--out", metavar="DIR", type=Path, default=HERE / "results")
    args, for_pytest = parser.parse_known_args()
    options = {"notes": 2_000, "scale": 2} if args.quick else {}
    for name in ("notes", "scale", "basic_memory", "vaults", "locomo", "multihop"):
        if getattr(args, name) is not None:
            options[name.replace("_", "-")] = getattr(args, name)

    args.out.mkdir(parents=True, exist_ok=True)
    raw = args.out / "benchmarks.json"
    raw.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", str(HERE), "-o", "python_files=bench_*.py", "-q"]
    command += [f"--benchmark-json={raw}", "--benchmark-quiet", "-rs"] + ["--quick"] * args.quick
    command += [f"--{name}={value}" for name, value in options.items()]
    status = subprocess.run([*command, *for_pytest], cwd=HERE.parent, check=False).returncode
    if raw.exists() and (text := raw.read_text()):
        found = list(outcomes(Run(json.loads(text))))
        print(report.table(found))
        report.write_json(found, args.out / "ratios.json")
        report.draw(found, args.out / "ratios.svg")
        print(f"\nThe figures and a chart are in {args.out}")
    return status


if __name__ == "__main__":
    sys.exit(main())
