"""The accuracies in sentences: the overall answer first, then each model's."""

import pandas as pd

from wuglab.errors import listing
from wuglab.rendering.theme import short_labels


def findings(accuracy: pd.DataFrame, ablated: str) -> list[str]:
    models = _by_model(accuracy, ablated)
    details = [
        " ".join(_model_answer(subject, rows))
        for subject, rows in models.items()
        if len(models) > 1
    ]
    return [" ".join(overall_answer(accuracy, ablated)), *details]


def overall_answer(accuracy: pd.DataFrame, ablated: str) -> list[str]:
    models = _by_model(accuracy, ablated)
    if len(models) == 1:
        return _model_answer(*models.popitem())
    means = pd.Series({subject: rows["accuracy"].mean() for subject, rows in models.items()})
    ranked = means.sort_values(ascending=False, kind="stable")
    scores = [f"{share:.1%} for {subject}" for subject, share in ranked.items()]
    if (count := accuracy["suite"].nunique()) == 1:
        return [f"On {accuracy['suite'].iloc[0]}, accuracy is {listing(scores)}."]
    unit = "category" if "category" in accuracy else "suite"
    return [
        f"Over the {count} suites, mean accuracy is {listing(scores)}.",
        f"Averaged over the models, it is {_extremes(accuracy, unit)}.",
    ]


def _by_model(accuracy: pd.DataFrame, ablated: str) -> dict[str, pd.DataFrame]:
    labels = short_labels(accuracy["model"].unique())
    return {labels[model] + ablated: rows for model, rows in accuracy.groupby("model", sort=False)}


def _model_answer(subject: str, rows: pd.DataFrame) -> list[str]:
    if len(rows) == 1:
        return [f"{subject} gets {_describe(rows.iloc[0])}."]
    sentences = [
        f"Over the {len(rows)} suites ({rows['n'].sum():,} items), {subject} has a mean accuracy "
        f"of {rows['accuracy'].mean():.1%}."
    ]
    if "category" in rows:
        sentences.append(f"By category, it is {_extremes(rows, 'category')}.")
    # Among equal shares, the larger suite says more.
    larger_first = rows.sort_values("n", ascending=False, kind="stable")
    best = larger_first.loc[larger_first["accuracy"].idxmax()]
    worst = larger_first.loc[larger_first["accuracy"].idxmin()]
    if best["accuracy"] == worst["accuracy"]:
        return [sentences[0], "It has that accuracy on every suite."]
    return [*sentences, f"At best it gets {_describe(best)}, and at worst {_describe(worst)}."]


def _extremes(rows: pd.DataFrame, unit: str) -> str:
    means = rows.groupby(unit, sort=False)["accuracy"].mean()
    if means.max() == means.min():
        return f"the same in every {unit}"
    return (
        f"highest on {means.idxmax()} ({means.max():.1%}) and lowest on {means.idxmin()} "
        f"({means.min():.1%})"
    )


def _describe(row: pd.Series) -> str:
    return (
        f"{row['correct']:,} of {row['n']:,} items right on {row['suite']} "
        f"({row['accuracy']:.1%}; 95% interval {row['low']:.1%} to {row['high']:.1%})"
    )
