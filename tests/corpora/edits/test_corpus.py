import re
from collections import Counter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from made_trees import conllu

import wuglab
from wuglab import WuglabError

SANG = "Cantó/cantar VERB 0 root Fin 3 Sing"

EDITED = {
    "es": [
        ("No ADV 4 advmod; se PRON 4 iobj; lo PRON 4 obj; di/dar VERB 0 root Fin 3 Plur", None),
        ("No ADV 3 advmod; lo PRON 3 obj; vi/ver VERB 0 root Fin 1 Sing", "Yo no lo vi"),
        (
            "Hoy ADV 3 advmod; hemos/haber AUX 3 aux Fin 1 Plur; ido/ir VERB 0 root Part; "
            "4-5 al; a ADP 6 case; el DET 6 det; mar NOUN 3 obl",
            "Hoy nosotros hemos ido al mar",
        ),
        (
            "Están/estar AUX 2 cop Fin 3 Plur; cansadas ADJ 0 root Fem Plur",
            "Ellas están cansadas",
        ),
        ("Llegó/llegar VERB 0 root Fin 3 Sing; sola ADJ 1 xcomp Fem Sing", "Ella llegó sola"),
        ("¿+ PUNCT 2 punct; Vienes+ VERB 0 root Fin 2 Sing; ? PUNCT 2 punct", "¿Tú vienes?"),
        ("GANAMOS/ganar VERB 0 root Fin 1 Plur", "NOSOTROS GANAMOS"),
        (
            "Llueve+/llover VERB 3 ccomp Fin 3 Sing; , PUNCT 1 punct; "
            "dijo+/decir VERB 0 root Fin 3 Sing; . PUNCT 3 punct",
            "Llueve, dijo él.",
        ),
        (f"{SANG}; y CCONJ 3 cc; bailó VERB 1 conj Fin 3 Sing", "Él cantó y bailó"),
        (f"{SANG}; y CCONJ 3 cc; bailé VERB 1 conj Fin 1 Sing", "Él cantó y yo bailé"),
        (f"{SANG}; e CCONJ 3 cc; hice VERB 1 conj Fin 1 Sing", "Él cantó e hice"),
        ("Ana PROPN 2 nsubj; canta VERB 0 root Fin 3 Sing", None),
        ("Hay/haber VERB 0 root Fin 3 Sing; pan NOUN 1 obj", None),
        ("Hace/hacer VERB 0 root Fin 3 Sing; frío NOUN 1 obj", None),
        ("Es/ser AUX 2 cop Fin 3 Sing; verdad NOUN 0 root Fem Sing", None),
        ("Ven/venir VERB 0 root Fin 2 Sing Imp", None),
        ("Se PRON 2 expl:impers; vive VERB 0 root Fin 3 Sing", None),
        ("Gente NOUN 0 root; que SCONJ 3 mark; canta VERB 1 acl Fin 3 Sing", None),
        ("Da/dar VERB 0 root Fin 3 Sing; la DET 3 det; sensación NOUN 1 obj", None),
        ("No ADV 2 advmod; sé/saber VERB 0 root Fin 1 Sing; qué PRON 2 obj", None),
        (
            "Para ADP 2 mark; votar VERB 5 advcl; Dinamarca PROPN 2 obj; no ADV 5 advmod; "
            "espera VERB 0 root Fin 3 Sing",
            None,
        ),
        ("En ADP 2 case; casa NOUN 3 obl; ganó VERB 0 root Fin 3 Sing", "En casa él ganó"),
        ("Qué PRON 2 obj; quieres VERB 0 root Fin 2 Sing", None),
        ("Nadie PRON 0 root Neg; se PRON 3 obj; queja/quejar VERB 1 dep Fin 3 Sing", None),
        (
            "Gol NOUN 0 root; de ADP 3 case; Ana PROPN 1 nmod; lo PRON 5 obj; "
            "hizo VERB 1 dep Fin 3 Sing",
            None,
        ),
        ("Más ADV 2 advmod; pan NOUN 3 obj; comemos VERB 0 root Fin 1 Plur", None),
        ("Vence VERB 0 root Fin 3 Sing; una PRON 1 nmod Sing", None),
        ("Sí INTJ 0 root; - PUNCT 3 punct; bromeó VERB 1 parataxis Fin 3 Sing", "Sí - bromeó él"),
        ("Incluso ADV 2 advmod; cantó VERB 0 root Fin 3 Sing", "Él incluso cantó"),
        (f"{SANG}; , PUNCT 3 punct; bailó VERB 1 advcl Fin 3 Sing", "Él cantó, bailó"),
        (
            "Fui VERB 0 root Fin 1 Sing; si SCONJ 3 mark; podía VERB 1 advcl Fin 3 Sing",
            "Yo fui si podía",
        ),
        (
            "Marta PROPN 2 nsubj Fem Sing; dijo VERB 0 root Fin 3 Sing; que SCONJ 4 mark; "
            "canta VERB 2 ccomp Fin 3 Sing",
            "Marta dijo que ella canta",
        ),
        (
            "Marta PROPN 2 nsubj Fem Sing; pidió VERB 0 root Fin 3 Sing; que SCONJ 4 mark; "
            "cante VERB 2 ccomp Fin 3 Sing Sub",
            "Marta pidió que él cante",
        ),
        ("Le PRON 2 obj; saldrá/salir VERB 0 root Fin 3 Sing", None),
        ("Tuvo/tener VERB 0 root Fin 3 Sing; que SCONJ 3 cc; ser AUX 1 conj Inf", None),
        ("Tuvo/tener VERB 0 root Fin 3 Sing; que SCONJ 3 cc; ir VERB 1 conj Inf", "Él tuvo que ir"),
        (
            "«+ PUNCT 2 punct; Basta+ INTJ 6 ccomp; »+ PUNCT 2 punct; , PUNCT 2 punct; "
            "se PRON 6 expl:pv; quejó/quejar VERB 0 root Fin 3 Sing",
            "«Basta», se quejó él",
        ),
        (
            "No PART 0 root; sólo ADV 1 fixed; mienten VERB 1 dep Fin 3 Plur",
            "Ellos no sólo mienten",
        ),
        (
            "Votaremos VERB 0 root Fin 1 Plur; por ADP 3 case; nosotras PRON 1 obl",
            "Nosotras votaremos por nosotras",
        ),
    ],
    "it": [
        (
            "Non ADV 4 advmod; l'+ PRON 4 obj; ho/avere AUX 4 aux Fin 1 Sing; "
            "tolto VERB 0 root Part; 5-6 dal; da ADP 7 case; il DET 7 det; forno NOUN 4 obl",
            "Io non l'ho tolto dal forno",
        ),
        ("È/essere AUX 2 aux Fin 3 Sing; partita VERB 0 root Part Fem Sing", "Lei è partita"),
        ("Si PRON 2 expl; pente/pentire VERB 0 root Fin 3 Sing", "Lui si pente"),
        ("Si PRON 2 expl; mangia/mangiare VERB 0 root Fin 3 Sing", None),
        ("C'+ PRON 2 expl; è/essere VERB 0 root Fin 3 Sing", None),
        ("Piove/piovere VERB 0 root Fin 3 Sing", None),
        ("Guardi/guardare VERB 0 root Fin 1 Sing", None),
        ("Sono/essere AUX 2 cop Fin 3 Plur; posti NOUN 0 root Masc Plur; quelli PRON 2 nmod", None),
        ("Chi PRON 0 root; dorme VERB 1 acl:relcl Fin 3 Sing", None),
        ("Chi PRON 0 root; più ADV 1 advmod; guadagna VERB 1 ccomp Fin 3 Sing", None),
        ("È/essere AUX 2 aux Fin 3 Sing; ammesso VERB 0 root Part; fumare VERB 2 ccomp", None),
        ("Gli PRON 2 iobj; resta/restare VERB 0 root Fin 3 Sing; poco ADV 2 advmod", None),
        ("Sarai/essere AUX 2 cop Fin 2 Sing; tu PRON 0 root Prs", None),
        ("Processate VERB 0 root Fin 2 Plur Ind Pres; tutti PRON 1 obj", None),
        ("Se SCONJ 2 mark; volete VERB 0 root Fin 2 Plur Ind Pres", "Se voi volete"),
        ("Lava VERB 0 root Fin 2 Sing Imp; e CCONJ 3 cc; leviga VERB 1 conj Fin 3 Sing Pres", None),
        ("Erano/essere AUX 2 cop Fin 3 Plur; Ada PROPN 0 root", None),
        (
            "Sa VERB 0 root Fin 3 Sing; essere AUX 3 aux Inf; amata VERB 1 xcomp Part Fem Sing",
            "Lei sa essere amata",
        ),
        (
            "Cominciano VERB 0 root Fin 3 Plur; a ADP 3 mark; formarsi VERB 1 xcomp Inf; "
            "nubi NOUN 3 nsubj",
            None,
        ),
        ("Richiede VERB 0 root Fin 3 Sing; tempo NOUN 1 obj; farlo VERB 1 ccomp Inf", None),
        ("Sono/essere AUX 3 aux Fin 1 Sing; scelti VERB 0 root Part Plur; oggi NOUN 2 obl", None),
        (
            "Scuole NOUN 0 root; che PRON 4 nsubj; si PRON 4 expl; "
            "prevede VERB 1 acl:relcl Fin 3 Sing; apriranno VERB 4 ccomp Fin 3 Plur",
            None,
        ),
        ("Risulti VERB 0 root Fin 1 Sing Ind Pres", None),
        (
            "Parla VERB 0 root Fin 3 Sing; di ADP 3 case; sé PRON 1 obl Prs; "
            "stessa/stesso ADJ 3 amod Fem Sing",
            "Lei parla di sé stessa",
        ),
        (
            "Canta VERB 0 root Fin 3 Sing; ed CCONJ 4 cc; è/essere AUX 4 cop Fin 3 Sing; "
            "svizzera ADJ 1 conj Fem Sing",
            "Lei canta ed è svizzera",
        ),
        (
            "Quindi+ ADV 4 advmod; , PUNCT 4 punct; devo AUX 4 aux Fin 1 Sing; "
            "continuare VERB 0 root Inf",
            "Quindi, io devo continuare",
        ),
    ],
    "en": [
        ("She PRON 2 nsubj; left VERB 0 root Fin", "Left"),
        (
            "I PRON 2 nsubj; ran VERB 0 root Fin; as SCONJ 5 mark; I PRON 5 nsubj; "
            "sang VERB 2 advcl Fin",
            "Ran as sang",
        ),
        ("1-2 I'm; I PRON 3 nsubj; 'm AUX 3 cop Fin; late ADJ 0 root", None),
        ("Do AUX 3 aux Fin; you PRON 3 nsubj; sing VERB 0 root", None),
        ("You PRON 4 nsubj; and CCONJ 3 cc; Al PROPN 1 conj; won VERB 0 root Fin", None),
        ("It PRON 2 expl; rains VERB 0 root Fin", None),
    ],
}


@pytest.fixture
def edit(tmp_path):
    def edit(trees, language, **options):
        path = tmp_path / "trees.conllu"
        path.write_text("".join(map(conllu, trees)), encoding="utf-8")
        return wuglab.edit_pronouns(path, language, **options)

    return edit


@pytest.mark.parametrize(
    ("language", "tree", "expected"),
    [(language, *case) for language, cases in EDITED.items() for case in cases],
)
def test_edits(edit, language, tree, expected):
    corpus = edit([tree], language)
    assert corpus["edited"].tolist() == ([expected] if expected else [])


def test_free_genders_make_up_for_those_that_agreement_fixes(edit):
    tired = "Llegó/llegar VERB 0 root Fin 3 Sing; sola ADJ 1 xcomp Fem Sing"
    corpus = edit([tired] * 2 + [SANG] * 2, "es")
    assert corpus["pronoun"].str[0].tolist() == ["ella", "ella", "él", "él"]


def test_gender_alternates_and_edits_name_their_pronoun(edit):
    corpus = edit([SANG] * 3, "es")
    assert corpus["edited"].tolist() == ["Él cantó", "Ella cantó", "Él cantó"]
    assert corpus.loc[1, ["pronoun", "person", "number"]].tolist() == [["ella"], [3], ["singular"]]


@pytest.mark.parametrize(
    ("language", "verb", "words", "kept"),
    [
        ("es", "admiró", "admiro/admirar", False),
        ("es", "se enamoró de", "enamoro/enamorar", False),
        ("es", "detuvo", "detengo/detener", False),
        ("es", "admiró", "miro/mirar", True),
        ("it", "accompagna in macchina", "accompagno/accompagnare", False),
        ("it", "tradisce", "tradisco/tradire", False),
        ("it", "fa male", "faccio/fare male", False),
        ("it", "fa male", "faccio/fare tardi", True),
        ("en", "worried about", "worry", False),
        ("en", "hugged", "hug", False),
        ("en", "forgave", "forgive", False),
        ("en", "hugged", "hum", True),
    ],
)
def test_any_form_of_a_test_verb_rules_a_sentence_out(edit, language, verb, words, kept):
    form, *others = words.split()
    subject, root = (["I PRON 2 nsubj"], 2) if language == "en" else ([], 1)
    rest = [f"{other} ADV {root} advmod" for other in others]
    sentence = ";".join([*subject, f"{form} VERB 0 root Fin 1 Sing", *rest])
    assert edit([sentence], language, without_verbs=[verb]).empty != kept


def test_an_irregular_form_is_resolved_through_the_treebank(edit):
    trees = ["Anduvo/andar VERB 0 root Fin 3 Sing", "Ando/andar VERB 0 root Fin 1 Sing", SANG]
    corpus = edit(trees, "es", without_verbs=["anduvo"])
    assert corpus["baseline"].tolist() == ["Cantó"]


def test_an_unknown_language_is_refused(edit):
    with pytest.raises(WuglabError, match="es, it, en"):
        edit([SANG], "fr")


@st.composite
def clauses(draw):
    """Several clauses in a row, with any capitals, clitics and punctuation."""
    language, words = draw(st.sampled_from(["es", "it", "en"])), []
    for _ in range(draw(st.integers(1, 4))):
        case = draw(st.sampled_from([str, str.capitalize, str.upper]))
        opening = [draw(st.sampled_from(['"+ PUNCT', ", PUNCT", "(+ PUNCT", "ora ADV"]))]
        if language == "en":
            opening.append(case(draw(st.sampled_from(["i", "she", "they"]))) + " PRON")
        opening += draw(st.lists(st.sampled_from(["no ADV", "lo PRON", "non ADV"]), max_size=2))
        verb = len(words) + len(opening) + 1
        for at, word in enumerate(opening):
            words.append(f"{word} {verb} {'nsubj' if language == 'en' and at == 1 else 'dep'}")
        form = case(draw(st.sampled_from(["éramos", "dijo", "vedo"])))
        agreement = draw(st.sampled_from(["1 Sing", "1 Plur", "3 Sing", "3 Plur"]))
        words.append(f"{form}/{draw(st.sampled_from(['decir', 'x']))} VERB 0 root Fin {agreement}")
    return language, ";".join(words)


@given(clauses())
@example(("es", f"{SANG}; , PUNCT 3 punct; dije/decir VERB 0 root Fin 1 Sing"))
def test_only_pronouns_differ_and_the_other_words_keep_their_order(tmp_path_factory, case):
    (language, tree), path = case, tmp_path_factory.getbasetemp() / "clauses.conllu"
    path.write_text(conllu(tree), encoding="utf-8")
    (row,) = wuglab.edit_pronouns(path, language).itertuples()
    assert row.baseline == wuglab.treebank(path)["text"][0]
    short, long = sorted((row.baseline, row.edited), key=len)
    fewer, more = (re.findall(r"\w+|\S", text.lower()) for text in (short, long))
    assert Counter(more) == Counter(fewer) + Counter(map(str.lower, row.pronoun))
    assert long.count(" ") - short.count(" ") == len(row.pronoun) > 0
    remaining = iter(more)
    assert all(word in remaining for word in fewer)
