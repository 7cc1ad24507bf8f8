"""What the paper used for each language."""

from dataclasses import dataclass

MULTILINGUAL = "google-bert/bert-base-multilingual-cased"


@dataclass(frozen=True)
class Language:
    name: str
    pronouns: tuple[str, str]  # male, female
    models: tuple[str, ...]
    file: str
    norms: str
    neutral_norm: int  # a verb above this is subject-biased


LANGUAGES = {
    "en": Language(
        "English",
        ("he", "she"),
        ("google-bert/bert-base-uncased", "FacebookAI/roberta-base"),
        "stimuli/IC_mismatch_BERT.csv",
        "Ferstl et al. (2011)",
        0,
    ),
    "es": Language(
        "Spanish",
        ("él", "ella"),
        ("dccuchile/bert-base-spanish-wwm-uncased",),
        "stimuli/IC_mismatch_ES.csv",
        "Goikoetxea et al. (2008)",
        50,
    ),
    "it": Language(
        "Italian",
        ("lui", "lei"),
        ("dbmdz/bert-base-italian-uncased",),
        "stimuli/IC_mismatch_IT.csv",
        "Mannetti & De Grada (1991)",
        50,
    ),
    "zh": Language(
        "Chinese",
        ("他", "她"),
        ("hfl/chinese-bert-wwm-ext",),
        "stimuli/IC_mismatch_ZH.csv",
        "Hartshorne et al. (2013)",
        50,
    ),
}
