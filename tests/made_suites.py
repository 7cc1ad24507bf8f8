"""Small suites in each format, written for the tests."""

import json

PAIRS = [
    ("The kettles are new.", "The kettles is new."),
    ("A sailor was here.", "A sailor were here."),
    ("Those boats sink.", "Those boats sinks."),
]


def blimp(path, pairs=PAIRS, name="agreement"):
    lines = [
        json.dumps({"sentence_good": good, "sentence_bad": bad, "UID": name, "pairID": str(i)})
        for i, (good, bad) in enumerate(pairs)
    ]
    path.write_text("\n".join(lines) + "\n")
    return path


def syntaxgym(*formulas, subjects=("The old men", "Two women", "My friends")):
    def condition(name, *contents):
        regions = [{"region_number": i, "content": c} for i, c in enumerate(contents, 1)]
        return {"condition_name": name, "regions": regions}

    items = [
        {
            "item_number": number,
            "conditions": [
                condition("match", subject, "", " are ", "at  home"),
                condition("mismatch", subject, " ", "is", "at home"),
            ],
        }
        for number, subject in enumerate(subjects, 1)
    ]
    return {
        "meta": {"name": "number", "metric": "sum"},
        "region_meta": {"1": "NP/Z", "2": "gap", "3": "main verb", "4": "NP Z"},
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas],
        "items": items,
    }


def write(path, suite):
    path.write_text(json.dumps(suite))
    return path
