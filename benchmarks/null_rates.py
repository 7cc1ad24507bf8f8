"""How often each default test rejects a true null, from the simulations in tests/null_simulations.

python benchmarks/null_rates.py MODULE ...    run these at full size, and store their counts
python benchmarks/null_rates.py               write the stored counts into null_rates/README.md,
                                              and a summary into docs/statistics.md
"""

import re
import sys
import time
from pathlib import Path

import pandas as pd

from wuglab.stats.intervals import ALPHA, wilson

ROOT = Path(__file__).parents[1]
STORED = ROOT / "benchmarks" / "null_rates"
PAGE = ROOT / "docs" / "statistics.md"
WHOLE_TABLE = STORED / "README.md"
SUMMARY_HEADER = "| command | tests | lowest rate | highest rate |\n|---|---|---|---|\n"
TOO_HIGH_HEADER = "| command | design | test | rate (95% CI) |\n|---|---|---|---|\n"
HEADER = """\
| command | design | test | experiments | p < .05 (95% CI) | no p |
|---|---|---|---|---|---|
"""


def store(module):
    sys.path.insert(0, str(ROOT / "tests"))
    from null_simulations import simulations_in

    parts = []
    for simulation in simulations_in(module):
        start = time.process_time()
        parts.append(simulation.rejections(simulation.full))
        print(f"{table_rows(parts[-1])}{time.process_time() - start:.0f} s", flush=True)
    STORED.mkdir(exist_ok=True)
    pd.concat(parts).to_csv(STORED / f"{module}.csv", index=False)


def rate(row):
    low, high = wilson(row.rejected, row.replications)
    return f"{row.rejected / row.replications:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def table_rows(counts):
    lines = []
    for (command, design), rows in counts.groupby(["command", "design"], sort=False):
        shared = f"`{command}` | {design}"
        for row in rows.itertuples():
            untested = f"{1 - row.tested / row.replications:.0%}"
            cells = [shared, row.test, row.replications, rate(row) if row.tested else "", untested]
            lines.append(f"| {' | '.join(map(str, cells))} |\n")
            shared = "|"
    return "".join(lines)


def summary_rows(counts):
    rates = (counts["rejected"] / counts["replications"]).groupby(counts["command"])
    return "".join(
        f"| `{command}` | {len(own)} | {own.min():.1%} | {own.max():.1%} |\n"
        for command, own in rates
    )


def too_high_rows(counts):
    """The tests whose whole interval lies above the nominal rate."""
    return "".join(
        f"| `{row.command}` | {row.design} | {row.test} | {rate(row)} |\n"
        for row in counts.itertuples()
        if wilson(row.rejected, row.replications)[0] > ALPHA
    )


def pages_with_rates():
    """The text that each page should have. Its tables are found by their headers."""
    files = sorted(STORED.glob("*.csv"))
    counts = pd.concat(map(pd.read_csv, files), ignore_index=True)
    pages = {path: path.read_text(encoding="utf-8") for path in (PAGE, WHOLE_TABLE)}
    for path, header, rows in (
        (WHOLE_TABLE, HEADER, table_rows),
        (PAGE, SUMMARY_HEADER, summary_rows),
        (PAGE, TOO_HIGH_HEADER, too_high_rows),
    ):
        if header == TOO_HIGH_HEADER and header not in pages[path]:
            if rows(counts):
                raise SystemExit(f"{path} must list these rates:\n\n{header}{rows(counts)}")
            continue
        before, after = re.split(re.escape(header) + r"(?:\|.*\n)*", pages[path])
        pages[path] = before + header + rows(counts) + after
    return pages


if __name__ == "__main__":
    for name in sys.argv[1:]:
        store(name)
    if not sys.argv[1:]:
        for path, text in pages_with_rates().items():
            path.write_text(text, encoding="utf-8")
