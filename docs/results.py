"""Keep the documented runs in results/, and write the docs' tables from them.

python docs/results.py keep RUN_FOLDER NAME    copy a run's record and summaries to results/NAME
python docs/results.py                         rewrite every generated block and figure
"""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd

from wuglab import charts
from wuglab.rendering.cells import verdict_text
from wuglab.rendering.claims import claim_result
from wuglab.rendering.export import save_chart
from wuglab.rendering.theme import short_label, short_labels
from wuglab.runs.pieces import PIECE
from wuglab.runs.storage import read_unit
from wuglab.stats.intervals import ALPHA
from wuglab.stats.wording import describe_p

ROOT = Path(__file__).parents[1]
_SUMMARIES: tuple[str, ...] = (
    "claims.csv",
    "tests.csv",
    "accuracy.csv",
    "trained.csv",
    "correlations.csv",
)
_SUMMARIES += ("conclusions.csv", "accounts.csv", "equivalence.csv", "head_verdicts.csv")
_SUMMARIES += ("routes.csv", "sites.csv", "heads.csv", "rates.csv", "sweep.csv")
_SUMMARIES += ("power.csv", "perplexity_slopes.csv", "conversion.csv", "stages.csv", "tunings.csv")
# The rest of a record is prose, and its notes may quote sentences that are not ours to publish.
_KEPT: tuple[str, ...] = ("format_version", "command", "title", "created", "packages", "models")
_KEPT += ("inputs", "contents", "command_line")
_FOLDERS = re.compile(r"(?<![^\s\"',=(])~?(?:/[\w.@+-]+)+/(?=[\w.])")
_UNKNOWN = re.compile(r"(.+?) has no token for .*tokens \(([\d.]+%)\)\. Such text.*")
_COPY = re.compile(r"-seed-\d+| \(untrained\)")
_RESPONSES = {"RTfirstpass": "first pass", "self_paced_reading_time": "self-paced"}
_PREDICTORS = {"cloze_s": "cloze", "rating_mean": "ratings", "mgpt_lc": "mGPT, as published"}
# What a run's record does not say of the LSTMs in these folders.
_LSTMS = {
    "lstms": "100-unit LSTMs",
    "lstms-200": "200-unit LSTMs",
    "reference": "one 200-unit LSTM",
}
_LSTMS |= {"small-100": "one 100-unit LSTM, less text", "small-200": "one 200-unit LSTM, less text"}
_PAPERS_RATE = ", rate 20"
_FULL = {"sentences": 1000, "fillers": 1000}  # the paper's sizes for forgetting and datives
_MODELS = {
    "5-gram.arpa.gz": "5-gram",
    "gpt2": "GPT-2",
    "bert-base-uncased": "BERT",
    "roberta-base": "RoBERTa",
}
_MODELS |= {"bert-base-multilingual-cased": "multilingual BERT", "xlm-roberta-base": "XLM-R"}
_LANGUAGES = {"en": "English", "es": "Spanish", "it": "Italian", "zh": "Chinese"}
_STIMULI = {"bundled": "our materials", "published": "published materials"}
_TIMES = {"bundled": "self-paced times", "natural-stories-maze": "Maze times"}
_OPENING = "<!-- results:"
_BLOCK = re.compile(rf"^({_OPENING} (.+?) -->\n)((?s:.*?))^<!-- end -->$", re.MULTILINE)


def keep(folder: Path, name: str) -> None:
    record = json.loads(_read(folder / "run.json"))
    failed = record.get("failed", {})
    if record["status"] != "finished" or not all(" diverged " in why for why in failed.values()):
        sys.exit(f"{folder} is unfinished, or a model failed in it.")  # diverging is a result
    if not re.fullmatch(r"\w[\w.-]*", name):
        sys.exit(f"{name!r} cannot name a folder in results/.")
    texts = {file: _read(folder / file) for file in _SUMMARIES if (folder / file).is_file()}
    units = _units(folder) if PIECE in record["settings"] else []
    if not texts and not units:
        sys.exit(f"{folder} has none of {', '.join(_SUMMARIES)}.")
    if "command_line" not in record:
        sys.exit(f"{folder} is from an earlier release, which did not record its command.")
    kept = {key: record[key] for key in _KEPT}
    kept["settings"] = {k: v for k, v in record["settings"].items() if k != "predictions"}
    shares = filter(None, map(_UNKNOWN.fullmatch, record.get("notes", ())))
    if unknown := {share[1]: share[2] for share in shares}:
        kept["unknown_tokens"] = unknown
    kept |= {"diverged": list(failed)} if failed else {}
    kept |= {key: record[key] for key in ("installation", "kept_measurements") if key in record}
    texts["run.json"] = json.dumps(kept, indent=2, ensure_ascii=False) + "\n"
    target = ROOT / "results" / name
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for file, text in texts.items():
        (target / file).write_text(_FOLDERS.sub("", text), encoding="utf-8")
    for unit in units:
        (copy := target / unit.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(unit, copy)


def _units(folder: Path) -> list[Path]:
    """The measurements of a piece, which `--reuse results/NAME` reads."""
    units = sorted(folder.glob(".wuglab/units/*.zip"))
    if any("sentence" in table for unit in units for table in read_unit(unit)[0].values()):
        sys.exit(f"The measurements in {folder} hold sentences, which may not be ours to publish.")
    return units


def claims(*names: str) -> str:
    """A table for each study, with a column for each model of its runs."""
    studies: dict[str, list[str]] = {}
    for name in names:
        studies.setdefault(_record(name)["command"], []).append(name)
    parts = []
    for runs in studies.values():
        rows: dict[tuple[str, str, int], dict[str, str]] = {}
        for column, frame in _by_model(runs, "claims.csv").items():
            repeats = frame.groupby(["claim", "published"]).cumcount()
            for row, repeat in zip(frame.to_dict("records"), repeats, strict=True):
                claim = row["claim"] + (" (ours)" if row.get("source") == "ours" else "")
                cells = {"claim": claim, "published": row["published"]}
                rows.setdefault((claim, row["published"], repeat), cells)[column] = _evidence(row)
        parts += [f"**{_record(runs[0])['title']}**"] if len(studies) > 1 else []
        whole = [name for name in runs if ":" not in name]
        parts += [_markdown(pd.DataFrame(rows.values())), *_caveats(whole), _commands(whole)]
    return "\n\n".join(filter(None, parts))


def headlines(*studies: str) -> str:
    """A row for each result that results/headlines.csv marks, from each model's newest run."""
    found, rows = _headline_claims(studies).dropna(subset="table"), []
    found = found[[bool(re.search(row.table, row.label)) for row in found.itertuples()]]
    newest = found.groupby(["result", "label"])["created"].transform("max")
    found = found[found["created"] == newest]
    for (result, _), every in found.groupby(["result", "table"], sort=False):
        claims = _without_like_rates(every)
        # What every label of the row ends with is said once.
        endings = claims["label"].str.extract(r"(, [^,]+)$")[0]
        shared = endings.iloc[0] if endings.notna().all() and endings.nunique() == 1 else ""
        verdicts: dict[str, list[str]] = {}
        for label, own in claims.groupby(claims["label"].str.removesuffix(shared), sort=False):
            for verdict, alike in own.groupby("shown", sort=False):
                notes = [f"{len(alike)} of {len(own)}"] if len(alike) < len(own) else []
                if needs := [need for need in alike["needed"] if need]:
                    notes.append(f"needs {max(needs, key=_first_number)}".replace("about ", ""))
                note = f" ({', '.join(notes)})" if notes else ""
                verdicts.setdefault(str(verdict), []).append(f"{label}{note}")
        order = sorted(verdicts, key=lambda v: (v != "replicated", v == "inconclusive"))
        cell = " ".join(f"**{v.capitalize()}**: {'; '.join(verdicts[v])}." for v in order)
        name = f"[{result}]({claims['study'].iloc[0]}.md)"
        rows.append((name + (f" ({shared[2:]})" if shared else ""), cell))
    return _markdown(pd.DataFrame(rows, columns=["result", "verdicts"]))


def _without_like_rates(claims: pd.DataFrame) -> pd.DataFrame:
    """A run at the papers' rate is listed only if its verdicts differ from the default rate's."""
    verdicts = claims.groupby("label")["shown"].agg(tuple)
    default = {label: str(label).replace(_PAPERS_RATE, "") for label in verdicts.index}
    alike = [a for a, b in default.items() if a != b and verdicts[a] == verdicts.get(b)]
    return claims[~claims["label"].isin(alike)]


def _first_number(text: str) -> float:
    number = re.search(r"\d[\d,.]*", text)
    return float(number[0].replace(",", "")) if number else 0


def _headline_claims(studies: Iterable[str]) -> pd.DataFrame:
    """A row for each kept claim that bears on a headline, with a `label` for what was tested."""
    table, parts = pd.read_csv(ROOT / "results" / "headlines.csv"), []
    for study in studies:
        claims = pd.concat(_study_claims(study), ignore_index=True)
        for each in table[table["study"] == study].to_dict("records"):
            about = claims["claim"].str.match(each.pop("claim")) & claims["estimate"].notna()
            shown = "" if pd.isna(each["table"]) else each["table"]
            if not any(re.search(shown, label) for label in claims["label"][about]):
                sys.exit(f"No kept claim matches the headline {each['result']!r}.")
            parts.append(claims[about].assign(**{str(key): each[key] for key in each}))
    found = pd.concat(parts, ignore_index=True)
    verdicts = [_verdict(row) for row in found.to_dict("records")]
    return found.assign(shown=[v for v, _ in verdicts], needed=[n for _, n in verdicts])


def _study_claims(study: str) -> Iterator[pd.DataFrame]:
    """Each kept run's claims. Labels name only the settings in which the runs differ."""
    names = sorted(file.parent.name for file in (ROOT / "results").glob("*/claims.csv"))
    records = {n: _record(n) for n in names if _record(n)["command"] == f"study {study}"}
    stimuli = _TIMES if study == "reading" else _STIMULI
    for name, record in records.items():
        settings = record["settings"]
        varied = {
            key: value
            for key, value in settings.items()
            if value and any(other["settings"].get(key) != value for other in records.values())
        }
        claims = pd.read_csv(ROOT / "results" / name / "claims.csv")
        labels = claims["model"].map(short_label).replace(_MODELS)
        if "language" in varied:
            labels = labels.str.removeprefix(f"{_LANGUAGES[varied['language']]} ")
            labels = f"{_LANGUAGES[varied['language']]} " + labels
        folders = claims["model"].str.extract(r"([^/]+)/models/lstm")[0]
        seed = labels.str.startswith("lstm-seed") & (not record.get("diverged"))
        lstms = folders.map(_LSTMS)
        labels = lstms.mask(seed, "one " + lstms.fillna("").str.removesuffix("s")).fillna(labels)
        if "lr" in settings:  # the older LSTMs ran when the papers' rate was the default
            labels = labels.mask(lstms.notna() & (folders != "lstms-200"), labels + _PAPERS_RATE)
        notes = [f"rate {varied['lr']:g}"] if "lr" in varied else []
        notes += ["cut down" for key, full in _FULL.items() if settings.get(key, full) < full]
        notes += [f"{len(record['diverged'])} diverged"] if record.get("diverged") else []
        if "scored" in varied:
            notes.append("released scores")
        elif "stimuli" in varied and study != "predictability":
            notes.append(stimuli.get(varied["stimuli"], varied["stimuli"]))
        yield claims.assign(
            label=labels + "".join(f", {n}" for n in notes), created=record["created"]
        )


def _verdict(row: dict[Any, Any]) -> tuple[str, str]:
    """The verdict in words, and what would decide it. Earlier releases recorded less."""
    result, verdict = claim_result(row), row["verdict"]
    if verdict == "also_null":
        verdict = "replicated" if result.equivalent else "inconclusive"
    if verdict == "within_bound":
        return result.describe_bound(), ""
    if verdict != "inconclusive":
        return verdict_text(verdict, row["source"]), ""
    if pd.notna(row.get("needed")):
        return verdict, row["needed"]
    growth = (result.detectable / result.estimate) ** 2
    if row["verdict"] == "also_null" or pd.isna(growth):
        return verdict, "a new run with a bound"
    size = "over 1,000" if growth > 1000 else f"about {float(f'{growth:.2g}'):g}"
    return verdict, f"{size} times the data"


def figure(study: str) -> str:
    return f"![Each kept run's estimates, with 95% intervals](../figures/{study}.svg)"


def draw(study: str) -> None:
    """A panel for each headline that is marked for the figure, with a line for every kept run."""
    found, panels = _headline_claims([study]).dropna(subset="figure"), []
    for result, claims in found.groupby("result", sort=False):
        rows = claims[["estimate"]].assign(
            analysis=claims["label"] + ": " + claims["shown"],
            low=claims["ci_low"],
            high=claims["ci_high"],
        )
        panel = charts.intervals(rows, title=claims["unit"].iloc[0].capitalize())
        panels.append(panel.properties(title=alt.Title(str(result), fontSize=13)))
    chart = alt.vconcat(*panels, spacing=24).configure_axisY(labelLimit=480)
    save_chart(chart, ROOT / "docs" / "figures" / f"{study}.svg")


def _caveats(names: list[str]) -> list[str]:
    shares = dict.fromkeys(
        f"{share} for {_COPY.sub('', short_label(model))}"
        for name in names
        for model, share in _record(name).get("unknown_tokens", {}).items()
    )
    lost = [short_label(model) for name in names for model in _record(name).get("diverged", ())]
    said = {"Unknown words, among the tokens read": shares, "Diverged, and left out": lost}
    return [f"{opening}: {', '.join(parts)}." for opening, parts in said.items() if parts]


def _evidence(row: dict[Any, str]) -> str:
    verdict = f"**{verdict_text(row['verdict'], row.get('source', ''))}**"
    if not row.get("estimate"):
        return f"{row['observed']}: {verdict}" if row["observed"] else verdict
    text = _number(row["estimate"])
    if row["ci_low"] and row["ci_high"]:
        text += f" [{_number(row['ci_low'])}, {_number(row['ci_high'])}]"
    text = f"{text} {row['unit']}".strip()
    if row["p_adjusted"]:
        text += f", corrected {describe_p(float(row['p_adjusted']))}"
    if row.get("needed"):
        verdict += f" (needs {row['needed']})"
    elif row["verdict"] == "inconclusive" and row["detectable"]:
        verdict += f" (could detect {_number(row['detectable'])})"
    # What stands beside the test, such as two means, is what compares with the published figure.
    return f"{'; '.join(filter(None, [row['compared'], text]))}: {verdict}"


def _number(text: str) -> str:
    value = float(text)
    return (f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}").replace("-", "−")


def suites(published: str, *names: str, by: str = "suite") -> str:
    """Percent correct beside docs/published/NAME.csv. Each suite weighs the same in a mean."""
    table = pd.read_csv(ROOT / "docs" / "published" / f"{published}.csv", index_col="suite")
    groups = table.pop("category") if by == "category" else None
    compared = table.index
    for column, frame in _by_model(names, "accuracy.csv").items():
        ours = frame.set_index("suite")["accuracy"].astype(float).rename(column)
        if lacking := compared.difference(ours.index).tolist():
            sys.exit(f"{column} has no accuracy on {', '.join(lacking)}.")
        table = pd.concat([table, ours], axis=1)
    mean = table.loc[compared].mean().rename(f"**mean of the {len(compared)} published suites**")
    rows = table if groups is None else table.groupby(groups).mean()
    shown = pd.concat([rows, mean.to_frame().T]).map(lambda x: f"{100 * x:.1f}", na_action="ignore")
    return f"{_markdown(shown.reset_index(names=by))}\n\n{_commands(names)}".strip()


def trained(*names: str) -> str:
    parts = _by_model(names, "trained.csv").items()
    rows = pd.concat(part.assign(model=label) for label, part in parts)
    table = rows[["model"]].assign(**{"held-out perplexity": rows["perplexity"].map(_number)})
    return f"{_markdown(table)}\n\n{_commands(names)}"


def fits(*names: str) -> str:
    """Predictive power in thousandths of a nat, with a row a predictor and a column a response."""
    rows: dict[str, dict[str, str]] = {}
    for name in names:
        table = pd.read_csv(ROOT / "results" / name / "power.csv")
        table["column"] = table["response"].replace(_RESPONSES)
        if _record(name)["command"] == "predict":
            table["column"] = next(iter(_record(name).get("contents") or _record(name)["inputs"]))
        several = "language" in table and table["language"].nunique() > 1
        labels = short_labels(table["model"]) | _PREDICTORS
        for row in table.to_dict("records"):
            gain, low, high = (f"{1000 * row[n]:z.1f}" for n in ("delta_loglik", "low", "high"))
            gain = f"**{gain}**" if row["p_adjusted"] < ALPHA else gain
            line, column = labels[row["model"]], row["column"]
            line, column = (row["language"], line) if several else (line, column)
            cells = rows.setdefault(line, {"": line})
            if not several and pd.notna(row.get("perplexity")):
                cells["perplexity"] = _number(row["perplexity"])
            cells[column] = f"{gain} [{low}, {high}]".replace("-", "−")
    return f"{_markdown(pd.DataFrame(rows.values()))}\n\n{_commands(names)}"


def correlations(name: str) -> str:
    table = pd.read_csv(ROOT / "results" / name / "correlations.csv", index_col="model")
    words = table.pop("words").iloc[0]
    return _markdown(table.map("{:.2f}".format).reset_index(names=f"r, over {words:,} words"))


def ratings(name: str) -> str:
    """Each model's correlation with people's ratings, for each measure of acceptability."""
    table = pd.read_csv(ROOT / "results" / name / "correlations.csv")
    table["model"] = table["model"].map(short_label)
    table["r"] = [f"{x.r:z.2f} [{x.low:z.2f}, {x.high:z.2f}]" for x in table.itertuples()]
    table["r"] = table["r"].str.replace("-", "−")
    wide = table.set_index(["model", "measure"])["r"].unstack(sort=False)
    return f"{_markdown(wide.reset_index())}\n\n{_commands([name])}"


def conclusions(name: str, *families: str) -> str:
    """A row a head, and a column for each LABEL=FAMILY of its tests, with _ for a space."""
    tests, heads = _kept(name, "conclusions"), _kept(name, "equivalence")
    labels = heads["relation"] + " " + heads["layer"] + "-" + heads["head"]
    table = heads[["model"]].assign(head=labels)
    for label, _, family in (each.replace("_", " ").partition("=") for each in families):
        found = heads[["model", "relation"]].merge(tests[tests["family"] == family], how="left")
        table[label] = [_estimate(row) for row in found.fillna("").to_dict("records")]
    return _markdown(table)


def routes(name: str) -> str:
    """For `encapsulation`: how each head's effect arrives, and whether other sets confirm it."""
    rows = _kept(name, "routes")
    share = pd.to_numeric(rows["share"]).map(" ({:.0%}): ".format)
    table = rows[["model"]].assign(
        head=rows["relation"] + " " + rows["head"],
        route=rows["route"] + share + rows["route_test"],
        word=rows["word"] + ", from layer " + rows["from_layer"] + ": " + rows["word_test"],
    )
    return _markdown(table.assign(**{"due to": rows["due_to"]}))


def _estimate(row: dict[Any, str]) -> str:
    """Bold if it is reliable, and then each set's own result."""
    if not row["p_adjusted"]:
        return ""
    estimate, low, high = (f"{float(row[key]):.2f}" for key in ("estimate", "low", "high"))
    estimate = f"**{estimate}**" if float(row["p_adjusted"]) < ALPHA else estimate
    sets = row["by_set"] if len(row["by_set"]) > 1 else ""
    return f"{estimate} [{low}, {high}] {sets}".replace("-", "−")


def totals(name: str, file: str, *columns: str) -> str:
    """Each model's sums of these columns."""
    table = _kept(name, file).set_index("model")[list(columns)].apply(pd.to_numeric)
    sums = table.groupby("model", sort=False).sum().map("{:.0f}".format).reset_index()
    return _markdown(sums.rename(columns=lambda column: column.replace("_", " ")))


def _kept(name: str, file: str) -> pd.DataFrame:
    parts = _by_model([name], f"{file}.csv").items()
    return pd.concat([rows.assign(model=label) for label, rows in parts], ignore_index=True)


KINDS: dict[str, Callable[..., str]] = {
    "claims": claims,
    "headlines": headlines,
    "figure": figure,
    "conclusions": conclusions,
    "totals": totals,
    "routes": routes,
    "command": lambda *names: _commands(names),
    "suites": suites,
    "trained": trained,
    "fits": fits,
    "correlations": correlations,
    "ratings": ratings,
    "categories": lambda *names: suites(*names, by="category"),
}


def _by_model(names: Iterable[str], file: str) -> dict[str, pd.DataFrame]:
    """Each model's rows. A model that is in several of the runs is told apart by their names."""
    parts = [
        (name, str(model), rows)
        for name, _, only in (each.partition(":") for each in names)
        for model, rows in pd.read_csv(
            ROOT / "results" / name / file, dtype=str, keep_default_na=False
        ).groupby("model", sort=False)
        if only in ("", short_label(str(model)))
    ]
    models = [model for _, model, _ in parts]
    labels = short_labels(models)
    return {
        labels[model] + (f" ({name})" if models.count(model) > 1 else ""): rows
        for name, model, rows in parts
    }


def _commands(names: Iterable[str]) -> str:
    lines = [f"{_record(name)['command_line']} -o runs/{name}\n" for name in names]
    return f"```sh\n{''.join(lines)}```" if lines else ""


def _markdown(frame: pd.DataFrame) -> str:
    rows = [list(frame.columns), ["---"] * frame.shape[1], *frame.fillna("").to_numpy().tolist()]
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _record(name: str) -> dict[str, Any]:
    return json.loads(_read(ROOT / "results" / name.partition(":")[0] / "run.json"))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _filled(block: re.Match[str]) -> str:
    kind, *names = block[2].split()
    return f"{block[1]}{KINDS[kind](*names)}\n<!-- end -->"


def outdated() -> Iterator[tuple[Path, str]]:
    """Each page that differs from what its results give, with the text that it should have."""
    beside_runs = [page for page in (ROOT / "results").glob("*.md") if page.name != "README.md"]
    for page in [ROOT / "README.md", *sorted([*(ROOT / "docs").rglob("*.md"), *beside_runs])]:
        text = _read(page)
        fresh, blocks = _BLOCK.subn(_filled, text)
        if blocks != f"\n{text}".count(f"\n{_OPENING}"):
            sys.exit(f"{page} has a block with no <!-- end --> on a line of its own.")
        if fresh != text:
            yield page, fresh


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["keep", folder, name]:
            keep(Path(folder), name)
        case []:
            for page, text in list(outdated()):
                page.write_text(text, encoding="utf-8")
                print(f"Rewrote {page.relative_to(ROOT)}")
            marked = pd.read_csv(ROOT / "results" / "headlines.csv").dropna(subset="figure")
            for study in marked["study"].unique():
                draw(study)
        case _:
            sys.exit(__doc__)
