from study_designs import step_of

import wuglab


def test_without_a_column_of_verbs_targets_are_grouped_by_the_verb_in_their_sentences(causal):
    items = wuglab.stimuli("context-priming")
    named, found = (
        step_of("context-priming", "paired", causal, rows)
        for rows in (items, items.assign(verb=""))
    )
    assert found["verb"].groupby(named["verb"]).nunique().max() <= 2  # a past and a present form
    assert named["verb"].groupby(found["verb"]).nunique().max() == 1
