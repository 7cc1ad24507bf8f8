import altair as alt
import pandas as pd

from wuglab.rendering.charts import tooltips, with_short_models
from wuglab.runs.plan import Figure
from wuglab.studies.forgetting.analysis import STAGES

_LABELS = dict(zip(STAGES, ("before", "after the first genre", "after both"), strict=True))


def stages_figure(perplexity: pd.DataFrame) -> Figure:
    pairs = with_short_models(perplexity).rename(columns=_LABELS).reset_index(names="pair")
    keys = ["model", "pair", "repeat", "first", "second"]
    long = pairs.melt(keys, var_name="stage", value_name="perplexity")
    stages = alt.Axis(labelAngle=0)
    chart = (
        alt.Chart(long)
        .mark_line(point=True, strokeWidth=1.5)
        .encode(
            x=alt.X("stage:N", sort=list(_LABELS.values()), title=None, axis=stages),
            y=alt.Y(
                "perplexity:Q",
                title="Perplexity per token (log scale)",
                scale=alt.Scale(type="log", nice=False, padding=12),
            ),
            color=alt.Color("first:N", title="First genre"),
            detail="pair:N",
            tooltip=tooltips(long, long.drop(columns="pair")),
        )
        .properties(width=360, height=260)
        .facet(alt.Facet("model:N", sort=None, title=None), columns=2)
        .resolve_scale(y="independent")
    )
    return Figure(
        chart, "Perplexity on held-out text of the first genre. A line is one pair of genres."
    )
