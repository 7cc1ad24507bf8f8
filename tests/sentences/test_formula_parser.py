"""The parser is called directly, since a suite for each of hundreds of texts would be too slow."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from wuglab import WuglabError
from wuglab.sentences.predictions import parse_prediction


def holds(text, **options):
    return parse_prediction(text).holds(lambda region: 3.0, **options)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"()[]+-<>=&|;%*1. x", "(1;%a%)", "1>2"]), max_size=10))
def test_any_text_is_read_or_refused(pieces):
    with suppress(WuglabError):
        text = "".join(pieces)
        assert holds(text) == holds(f"[{text}]") <= holds(text, ties=True)
