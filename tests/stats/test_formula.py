"""Hundreds of random formulas go straight to the parser, because fitting each is too slow."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from wuglab import WuglabError
from wuglab.stats.formula import parse_formula

names = st.sampled_from(["a", "b", "c", "log.f", "`rt ms`", "año", "log(a)", "I(b^2)"])
terms = st.recursive(
    names,
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+*:/"), inner),
    max_leaves=5,
)
calls = ["log(", "I(", "factor(", "poly(", "splines::ns(", "offset(", "c(", ", df=", ", knots="]
pieces = st.sampled_from([*"abT01+-*/:^|~()`. ,='", "||", "1e999", "(1|g)", *calls])


def expanded(right):
    return {frozenset(map(str, term)) for term in parse_formula(f"y ~ {right}").fixed.terms}


@given(terms, terms)
def test_the_algebra_of_terms(left, right):
    assert expanded(f"{left} * {right}") == expanded(f"{left} + {right} + {left}:{right}")
    assert expanded(f"{left}:{right}") == {a | b for a in expanded(left) for b in expanded(right)}
    assert expanded(f"{left} - {right}") == expanded(left) - expanded(right)


@given(terms, terms)
def test_a_formula_reads_back_from_its_printed_form(fixed, slopes):
    formula = parse_formula(f"log(y)~{fixed}+({slopes}|g/h)")
    assert parse_formula(formula.text) == formula
    assert [len(term) for term in formula.fixed.terms] == sorted(map(len, formula.fixed.terms))


@settings(max_examples=400)
@given(st.lists(pieces, max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_is_read_or_refused(text):
    with suppress(WuglabError):
        formula = parse_formula(f"y ~ {text}")
        assert parse_formula(formula.text) == formula
