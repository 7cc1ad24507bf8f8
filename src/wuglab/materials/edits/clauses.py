"""Finding the finite clauses whose subject is a dropped personal pronoun."""

from collections.abc import Iterator
from dataclasses import dataclass

from wuglab.materials.edits.grammars import Grammar
from wuglab.materials.trees import Sentence, Word

_INSIDE_NOUN_PHRASE = ("amod", "det", "flat", "compound", "fixed")


@dataclass(frozen=True)
class Clause:
    sentence: Sentence
    predicate: Word  # what the subject would hang from
    verb: Word  # the finite one: the predicate, its auxiliary or its copula

    @property
    def agreement(self) -> tuple[str, str]:
        return self.verb.features.get("Person", ""), self.verb.features.get("Number", "")

    @property
    def auxiliaries(self) -> list[Word]:
        return self.sentence.dependents(self.predicate, "aux", "cop")

    def dependents(self, *relations: str) -> list[Word]:
        """Treebanks differ on whether these hang from the predicate or from an auxiliary."""
        heads = [self.predicate, *self.auxiliaries]
        return [word for head in heads for word in self.sentence.dependents(head, *relations)]

    @property
    def pronoun_forms(self) -> set[str]:
        return {word.form.lower() for word in self.dependents() if word.upos == "PRON"}

    @property
    def opening(self) -> list[Word]:
        """The clause's words before its finite verb."""
        words = self.sentence.subtree(self.predicate)
        return [word for word in words if word.index < self.verb.index and word.upos != "PUNCT"]


def clause_of(sentence: Sentence, predicate: Word) -> Clause | None:
    if predicate.base_relation in ("aux", "cop", "fixed", "flat", "compound"):
        return None
    verbs = [*sentence.dependents(predicate, "aux", "cop"), predicate]
    finite = [verb for verb in verbs if verb.features.get("VerbForm") == "Fin"]
    return Clause(sentence, predicate, min(finite, key=lambda verb: verb.index)) if finite else None


def null_subject_clauses(sentence: Sentence, grammar: Grammar) -> Iterator[Clause]:
    for word in sentence.words:
        clause = clause_of(sentence, word)
        if clause and clause.agreement in grammar.pronouns and _wants_pronoun(clause, grammar):
            yield clause


def _wants_pronoun(clause: Clause, grammar: Grammar) -> bool:
    if clause.dependents("nsubj", "csubj") or _shares_subject(clause):
        return False
    if _is_command(clause, grammar) or _is_question(clause, grammar):
        return False
    if _has_doubtful_person(clause, grammar) or _is_idiom(clause, grammar):
        return False
    if clause.agreement[0] != "3":
        return True
    return not (
        _is_impersonal(clause, grammar)
        or _may_be_subject_relative(clause, grammar)
        or _may_have_mislabelled_subject(clause, grammar)
        or _follows_bare_noun_phrase(clause, grammar)
    )


def _shares_subject(clause: Clause) -> bool:
    first = clause.sentence.governor(clause.predicate)
    if clause.predicate.base_relation != "conj" or first is None:
        return False
    earlier = [first, *clause.sentence.dependents(first, "conj")]
    clauses = [
        clause_of(clause.sentence, word) for word in earlier if word.index < clause.predicate.index
    ]
    agreements = {each.agreement for each in clauses if each}
    return clause.agreement in agreements or (not agreements and clause.agreement[0] == "3")


def _is_command(clause: Clause, grammar: Grammar) -> bool:
    verb = clause.verb
    mood = verb.features.get("Mood")
    has_enclitic = verb.span != verb.token_span
    exhorts = mood == "Sub" and clause.predicate.base_relation in ("root", "parataxis", "conj")
    formula = verb.form.lower() in grammar.formulas or "MWE" in verb.misc
    return mood == "Imp" or has_enclitic or exhorts or formula


def _is_question(clause: Clause, grammar: Grammar) -> bool:
    """No subject can stand between a question word and its verb."""
    forms = {word.form.lower() for word in clause.opening}
    asks = "?" in clause.sentence.text[clause.verb.span[1] :]
    return bool(forms & grammar.question_words or (asks and forms & grammar.direct_question_words))


def _has_doubtful_person(clause: Clause, grammar: Grammar) -> bool:
    """Where one form serves several persons, treebanks often tag the wrong one."""
    person, number = clause.agreement
    like_third = clause.verb.features.get("Mood") == "Sub" or clause.verb.form.endswith("a")
    if number == "Sing" and person != "3" and like_third:
        return True
    if person != "3" and (
        grammar.reflexive in clause.pronoun_forms or clause.predicate.lemma == "haber"
    ):
        return True
    predicate_number = clause.predicate.features.get("Number", number)
    return clause.verb.lemma in grammar.agreeing_auxiliaries and predicate_number != number


def _is_idiom(clause: Clause, grammar: Grammar) -> bool:
    forms = [word.form.lower() for word in clause.sentence.words]
    verb = clause.verb.index
    return any(
        forms[start : start + len(idiom)] == idiom
        for idiom in map(str.split, grammar.idioms)
        for start in range(max(0, verb - len(idiom) + 1), verb + 1)
    )


def _is_impersonal(clause: Clause, grammar: Grammar) -> bool:
    predicate = clause.predicate
    if clause.dependents("expl:impers", "expl:pass") or clause.verb.form.lower() in grammar.ago:
        return True
    verbs = [predicate, *clause.dependents("xcomp")]
    if any(verb.lemma in grammar.impersonal for verb in verbs):
        return True
    if grammar.reflexive in clause.pronoun_forms and predicate.lemma not in grammar.pronominal:
        return True
    # The subject of "es verdad" or "è possibile" is a thing or a clause, if there is one.
    if clause.dependents("cop") and clause.agreement[1] == "Sing":
        return not (predicate.lemma in grammar.of_people or _is_state(clause))
    if clause.dependents("cop") and predicate.upos == "NOUN":  # the subject may follow
        return predicate.lemma not in grammar.of_people
    return predicate.lemma in ("ser", "essere")


def _is_state(clause: Clause) -> bool:
    """As in "está cansada"."""
    participle = clause.predicate.features.get("VerbForm") == "Part"
    return clause.verb.lemma == "estar" and participle and not clause.dependents("ccomp")


def _may_be_subject_relative(clause: Clause, grammar: Grammar) -> bool:
    """Treebanks often call a subject relative an object or a conjunction, so trust no bare one."""
    sentence, predicate = clause.sentence, clause.predicate
    governor = sentence.governor(predicate)
    modifies_noun = predicate.base_relation == "acl" or (
        predicate.base_relation == "conj" and governor and governor.base_relation == "acl"
    )
    start = min([*clause.opening, clause.verb], key=lambda word: word.index).index
    return any(
        word.form.lower() in grammar.relatives
        and (word.upos != "SCONJ" or modifies_noun)
        and (word.index < start or word.lemma == "chi" or not sentence.dependents(word, "case"))
        for word in sentence.words[max(start - 1, 0) : clause.verb.index]
    )


def _may_have_mislabelled_subject(clause: Clause, grammar: Grammar) -> bool:
    """A bare noun before the verb, or after a verb that takes no object, is likely its subject."""
    verbs = [clause.predicate, *clause.dependents("xcomp")]
    objectless = any(verb.lemma in grammar.unaccusative for verb in verbs)
    nouns = [
        word
        for verb in verbs
        for word in clause.sentence.dependents(verb)
        if word.upos in ("NOUN", "PROPN") and not clause.sentence.dependents(word, "case")
    ]
    return bool(clause.dependents("aux:pass")) or any(
        objectless or (noun.index < clause.verb.index and noun.lemma not in grammar.times)
        for noun in nouns
        if noun.features.get("Number", clause.agreement[1]) == clause.agreement[1]
    )


def _follows_bare_noun_phrase(clause: Clause, grammar: Grammar) -> bool:
    """A noun phrase that runs straight into the verb is its subject, wherever the tree hangs it."""
    sentence, before = clause.sentence, clause.verb.index - 1
    while before >= 0 and sentence.words[before].form.lower() in grammar.preverbal:
        before -= 1
    word = sentence.words[before] if before >= 0 else None
    if word is None or word.upos not in ("NOUN", "PROPN", "ADJ", "DET"):
        return False
    while word.base_relation in _INSIDE_NOUN_PHRASE and (governor := sentence.governor(word)):
        word = governor
    return not (sentence.dependents(word, "case") or word.lemma in grammar.times)
