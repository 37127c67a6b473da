"""A run's ratios as a Markdown table, as JSON and as a chart."""

import json
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bench.targets import Outcome

_SCALES = {
    "": [(1, "")],
    "s": [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "B": [(2.0**20, "MiB"), (2.0**10, "KiB")],
}


def _digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _amount(amount: float, unit: str) -> str:
    scale, name = next((s for s in _SCALES[unit] if amount >= s[0]), _SCALES[unit][-1])
    return f"{_digits(amount / scale)} {name}"


def _bound(outcome: Outcome) -> str:
    target = outcome.target
    return f"≥ {target.at_least:,g}" if target.at_least else f"≤ {target.at_most:,g}"


def table(outcomes: Sequence[Outcome]) -> str:
    lines = ["| Measure | Ratio | Target | From |", "|---|---|---|---|"]
    for outcome in outcomes:
        unit = outcome.target.unit
        parts = f"{_amount(outcome.numerator, unit)} / {_amount(outcome.denominator, unit)}"
        ratio = f"{_digits(outcome.ratio)}×" + (" (missed)" if outcome.margin < 1 else "")
        lines.append(f"| {outcome.target.label} | {ratio} | {_bound(outcome)} | {parts} |")
    return "\n".join(lines)


def write_json(outcomes: Sequence[Outcome], file: Path) -> None:
    rows = [
        {
            "measure": outcome.target.label,
            "ratio": outcome.ratio,
            "at_least": outcome.target.at_least,
            "at_most": outcome.target.at_most,
            "met": outcome.margin >= 1,
        }
        for outcome in outcomes
    ]
    file.write_text(json.dumps(rows, indent=2) + "\n")


def draw(outcomes: Sequence[Outcome], file: Path) -> None:
    figure = Figure(figsize=(10, 1 + 0.3 * len(outcomes)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [outcome.target.label.replace("`", "") for outcome in outcomes],
        [outcome.margin - 1 for outcome in outcomes],
        left=1,
        color=["#2a7f62" if outcome.margin >= 1 else "#c0392b" for outcome in outcomes],
    )
    axes.bar_label(bars, [f" {_digits(o.ratio)}× ({_bound(o)}) " for o in outcomes], fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    margins = [1, *(outcome.margin for outcome in outcomes)]
    axes.set_xlim(min(margins) / 2, max(margins) * 3)
    axes.set_xlabel("times better than the target")
    axes.invert_yaxis()
    figure.savefig(file)
