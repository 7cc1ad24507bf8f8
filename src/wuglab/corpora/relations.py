"""The instances of each relation in a sentence, under the names that the literature uses."""

from collections.abc import Iterator
from typing import NamedTuple

from wuglab.corpora.trees import Sentence

_ADPOSITIONS = ("ADP", "IN", "TO")  # the universal tag, and the Penn tags of older files
_GLOSSES = {
    "acl": "clause that modifies a noun",
    "acl:relcl": "relative clause",
    "advcl": "adverbial clause",
    "advmod": "adverb",
    "amod": "adjective",
    "appos": "apposition",
    "aux": "auxiliary",
    "aux:pass": "passive auxiliary",
    "case": "adposition",
    "cc": "conjunction",
    "ccomp": "complement clause",
    "compound:prt": "verb particle",
    "conj": "conjunct",
    "cop": "copula",
    "csubj": "subject clause",
    "det": "determiner",
    "discourse": "interjection",
    "dobj": "direct object",
    "expl": "expletive",
    "fixed": "fixed expression",
    "flat": "part of a name",
    "iobj": "indirect object",
    "mark": "subordinator",
    "nmod": "nominal modifier",
    "nmod:poss": "possessor",
    "nsubj": "subject",
    "nsubj:pass": "passive subject",
    "nummod": "numeral",
    "obl": "oblique",
    "pobj": "object of a preposition",
    "punct": "punctuation",
    "xcomp": "open complement",
}


class Instance(NamedTuple):
    relation: str
    governor: int
    dependent: int


def relation_name(name: str) -> str:
    """Universal Dependencies' obj is Stanford's dobj. Either name finds it."""
    return "dobj" if name == "obj" else name


def gloss(relation: str) -> str:
    """Such as "direct object" for dobj. A less common relation keeps its label."""
    return _GLOSSES.get(relation, relation)


def glossed(relation: str) -> str:
    """Such as "dobj (direct object)". A subtype without a gloss takes that of its relation."""
    words = _GLOSSES.get(relation) or _GLOSSES.get(relation.partition(":")[0])
    return f"{relation} ({words})" if words else relation


def instances(sentence: Sentence) -> Iterator[Instance]:
    """Every arc but the roots', and pobj where the treebank hangs a preposition on its object."""
    for word in sentence.words:
        if word.governor is None:
            continue
        yield Instance(relation_name(word.relation), word.governor, word.index)
        if word.relation == "case" and word.upos in _ADPOSITIONS:
            yield Instance("pobj", word.index, word.governor)
