"""What a study's run holds: its tables, figures and sentences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from inspect import isgeneratorfunction
from typing import Any

import altair as alt
import pandas as pd

import wuglab
from wuglab.errors import listing
from wuglab.models.seed_names import group_of_each_seed, seed_groups
from wuglab.protocol import wording
from wuglab.protocol.declaration import Study
from wuglab.protocol.finding import bundled
from wuglab.protocol.materials import Materials
from wuglab.protocol.parts import TEXT_FILES
from wuglab.protocol.settings import left_out
from wuglab.protocol.steps import Values
from wuglab.protocol.testing import Tester
from wuglab.rendering.estimates import intervals
from wuglab.rendering.theme import short_label, short_labels, with_short_models
from wuglab.runs.plan import Figure, Outcome, Tables
from wuglab.runs.references import bibliography, cited
from wuglab.stats.r_script import refit_script
from wuglab.stats.results import Results
from wuglab.stats.wording import joined

_CAPTIONS = {
    "claims": "Each claim beside this run's result. Verdicts rest on the corrected p-values.",
    "tests": "Every coefficient of every fit, with its 95% interval. Those under test have a "
    "p-value corrected within their family, and the smallest effect that the run had 80% power "
    "to detect.",
}


def outcome(
    study: Study,
    values: Values,
    judged: Tables,
    tester: Tester,
    layout: pd.DataFrame,
    example: list[str],
    cautions: list[str],
) -> Outcome:
    """`judged` holds the claims and the tests, in which a model's seeds are taken together.

    `layout` has each claim's `figure`, and whether it is a `main` one.
    """

    def said(part: str) -> list[str]:
        return [_shortened(sentence, values) for sentence in _said(study, part, values)]

    claims, tests = judged["claims"], judged["tests"]
    tables = {name: judged[name] for name in judged if _is_saved(study, name)}
    tables |= _tables(study, values)
    figures = dict(_figures(study, values))
    results = wording.claim_sentences(claims) or wording.test_sentences(tests)
    answer, findings = said("answer"), said("findings")
    seeds = [seed for group in seed_groups(values("models")["model"]).values() for seed in group]
    pooled = with_short_models(tests[~tests["model"].isin(seeds)])
    if "claims_by_seed" in judged:  # a study's own tables speak of each seed by itself
        answer, findings = _answer_from(study, values, Results(pooled).where(tested_term=True)), []
    answer = answer or wording.answer(claims, tests, set(layout["claim"][layout["main"].eq(True)]))
    findings = [each for each in findings or results if each not in " ".join(answer)]
    names = pooled["model"] if "claims_by_seed" in judged else values("models")["model"]
    names = claims["model"] if len(claims) else names  # which leaves out an untrained control
    if names.nunique() == 1:
        answer = wording.naming_once(answer, short_label(names.iloc[0]))
    claim_figures = dict(layout[["claim", "figure"]].dropna().to_numpy().tolist())
    of_tests = [*wording.correction_limit(claims, tests), *wording.sample_limit(claims)]
    of_fits = list(wording.fit_limits(values("claims"), values("tests"), tester.n_rows))
    paragraphs = " ".join(said("results_paragraph")) or wording.results_paragraphs(claims, tests)
    own_methods = " ".join(_said(study, "methods", values))
    methods = "\n\n".join(filter(None, _methods(study, values, tests, own_methods)))
    references = [*study.parts.references, *_said(study, "references", values)]
    # In a user's own text, "Wang et al. (2023)" may be another paper than the one known here.
    cites_known = study.parts.is_command or any(each in bibliography() for each in references)
    captions = _CAPTIONS | {step.name: step.caption for step in study.parts.tables if step.caption}
    scripts = {"refit.R": refit_script(tester.refits)} if tester.refits else {}
    return Outcome(
        question=" ".join(said("question")) or study.question,
        background=_with_papers(
            " ".join(said("background")) or study.parts.background, study, claims
        ),
        example=_said(study, "example", values) or example,
        answer=answer,
        findings=list(dict.fromkeys([*answer, *findings])),
        tables=tables,
        figures=figures,
        claim_figures={text: name for text, name in claim_figures.items() if name in figures},
        methods=methods,
        results=" ".join([paragraphs or " ".join(answer), *of_fits]),
        captions={name: text for name, text in captions.items() if len(tables.get(name, ()))},
        notes=[*said("notes"), *of_fits, *of_tests],
        quick_notice=_quick_notice(values),
        warnings=cautions,
        files=_text_files(study, values) | scripts,
        references=references + cited(methods if cites_known else methods.replace(own_methods, "")),
    )


def deviations(
    study: Study, values: Values, published: str | Sequence[str], stimuli: str, model: str
) -> list[str]:
    """A study of no paper has nothing to deviate from, but for what it says itself."""
    facts = values("models").set_index("model", drop=False).loc[model]
    usual = wording.deviations(facts, published, stimuli, values("settings")) if published else ()
    return [*usual, *_said(study, "deviations", values.beside(model=model))]


def _answer_from(study: Study, values: Values, results: Results) -> list[str]:
    """The study's own answer, if it needs nothing but the results, and perhaps a table `overall`.

    In that table, each seed is named as its group is in the results.
    """

    def given(name: str) -> Any:
        if name == "results":
            return results
        group_of = group_of_each_seed(values("models")["model"])
        return with_short_models(values(name).replace({"model": group_of}))

    needs = {name for step in study.parts.texts if step.name == "answer" for name in step.arguments}
    return _said(study, "answer", given) if needs - {"overall"} == {"results"} else []


def _with_papers(background: str, study: Study, claims: pd.DataFrame) -> str:
    """The claims speak of "the paper", so it is named at the top if the study does not do so."""
    papers = [bibliography()[key].short for key in study.parts.references if key in bibliography()]
    if not papers or cited(background) or not claims["source"].eq("paper").any():
        return background
    return f"{background} This study builds on {joined(papers)}.".strip()


def _is_saved(study: Study, judged: str) -> bool:
    """A command makes no claims, and has tests.csv only if it fits formulas."""
    fitted = any(test.on for test in study.parts.tests)
    return not study.parts.is_command or (judged == "tests" and fitted)


def _tables(study: Study, values: Values) -> Tables:
    names = [step.name for step in study.parts.tables]
    names += [name for measure in study.parts.measures if measure.save for name in measure.gives]
    return {name: values(name) for name in names if list(values(name)) not in ([], ["model"])}


def _text_files(study: Study, values: Values) -> dict[str, str]:
    """A script with no lines is not written."""
    names = [step.name for step in study.parts.texts if step.name.endswith(TEXT_FILES)]
    files = {name: "".join(f"{line}\n" for line in _said(study, name, values)) for name in names}
    return {name: text for name, text in files.items() if text or name.endswith(".txt")}


def _figures(study: Study, values: Values) -> Iterator[tuple[str, Figure]]:
    drawn = False
    for step in study.parts.figures:
        given = step(lambda name: _with_short_models(values, name))
        several = isgeneratorfunction(step.function)
        for name, chart, caption in given if several else [(step.name, given, step.caption)]:
            if chart is None:
                continue
            if not isinstance(chart, alt.TopLevelMixin):
                raise step.place.error(
                    f"{step.name} gives {type(chart).__name__}, not a chart. Return an Altair "
                    "chart, such as those of wuglab.charts."
                )
            drawn = True
            yield name, Figure(chart, caption)
    tests = values("tests")
    tested = tests[tests["tested_term"]].dropna(subset="estimate")
    if not drawn and len(tested):
        title = listing(filter(None, tested["unit"].unique())) or "Estimate"
        chart = intervals(tested, y="term", group="analysis", title=title)
        yield "estimates", Figure(chart, "Each estimate under test, with its 95% interval.")


def _with_short_models(values: Values, name: str) -> Any:
    """What a figure takes names each model as a label should."""
    value, short = values(name), short_labels(values("models")["model"])
    if isinstance(value, Results):
        return Results(replace(each, model=short.get(each.model, each.model)) for each in value)
    labelled = isinstance(value, pd.DataFrame) and "model" in value
    return value.assign(model=value["model"].replace(short)) if labelled else value


def _shortened(sentence: str, values: Values) -> str:
    """So that a study's sentences name the models as its figures do."""
    short = short_labels(values("models")["model"])
    names = "|".join(map(re.escape, sorted(short, key=len, reverse=True)))
    return re.sub(names, lambda name: short[name[0]], sentence) if short else sentence


def _methods(study: Study, values: Values, tests: pd.DataFrame, own: str) -> Iterator[str]:
    models = values("models")
    tested = f" to test {joined(models['model'])}" if len(models) else ""
    opening = f"We used wuglab (Version {wuglab.__version__}){tested}."
    yield " ".join(filter(None, [opening, _source(study, values("stimuli")), own]))
    if "adapt" in study.parts.needs:
        yield wording.adaptation_methods(models, values("settings"), values("start_token"))
    yield wording.statistical_methods(tests, study.parts.correction)


def _source(study: Study, stimuli: str) -> str:
    """Where a bundled study's materials came from. A corpus or data set is the study's to cite."""
    materials, folders = study.parts.materials, [folder.resolve() for folder in bundled().values()]
    is_data_set = isinstance(materials, Materials) and materials.bundled is materials.published
    if study.parts.place.folder not in folders or (is_data_set and stimuli != "own"):
        return ""
    return wording.SOURCES.get(stimuli, "")


def _quick_notice(values: Values) -> str:
    if values("size") != "quick" or not (parts := left_out(values("settings"))):
        return ""
    return f"This is a quick run, with {joined(parts)}. For the whole study, add --size paper."


def _said(study: Study, part: str, find: Any) -> list[str]:
    sentences: list[str] = []
    for step in (step for step in study.parts.texts if step.name == part):
        said = step(find)
        sentences += [said] if isinstance(said, str) else list(said or ())
        if not all(isinstance(sentence, str) for sentence in sentences):
            raise step.place.error(f"{part} should return or yield text.")
    return sentences
