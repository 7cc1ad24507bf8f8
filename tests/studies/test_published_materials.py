"""Each reader of a paper's materials or of a corpus, on made files with the published layout."""

import io
import zipfile

import pandas as pd
import pytest
from made_suites import blimp, syntaxgym, write
from made_trees import conllu

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")


def published(study, *columns, **options):
    return wuglab.stimuli(study, "published", **options)[list(columns)].to_numpy().tolist()


def test_garden_paths_are_read_once_each_and_get_their_verbs_marked(plant):
    reduced = "The old cook served the hot soup thanked the maid warmly."
    full = reduced.replace("served", "who was served")
    lines = [("RRC", "RRC1", reduced), ("URC", "URC1", full), ("Filler", "filler2", "It rained.")]
    lists = pd.DataFrame(lines * 2, columns=["Condition", "Type", "Sentence"])
    plant("garden-paths", {"stimuli.csv": lists})
    assert published("garden-paths", "item", "condition", "sentence") == [
        ["1", "ambiguous", reduced.replace("thanked", "{verb:thanked}")],
        ["1", "unambiguous", full.replace("thanked", "{verb:thanked}")],
        ["filler2", "filler", "It rained."],
    ]


def test_datives_prime_with_the_development_set_and_take_whole_sentences_of_wikitext(plant):
    files = {
        "doubleobj.dev.txt": "Ann gave Bo tea .\n",
        "prepobj.dev.txt": "Ann gave tea to Bo .\n",
        "doubleobj.test.txt": "Cy sent Di mail .\n",
        "prepobj.test.txt": "Cy sent mail to Di .\n",
    }
    text = (
        " = Mills = \n The mill 's well @-@ known wheel ( 3 @.@ 5 m ) turned , slowly . "
        'It was <unk> in the old town . He said " no " to all of them . Too short . \n'
    )
    plant("datives", files)
    plant("wikitext-2", {"valid.txt": text})
    assert published("datives", "item", "phase", "structure", "sentence") == [
        ["prime1", "prime", "double-object", "Ann gave Bo tea."],
        ["prime1", "prime", "prepositional", "Ann gave tea to Bo."],
        ["test1", "test", "double-object", "Cy sent Di mail."],
        ["test1", "test", "prepositional", "Cy sent mail to Di."],
        ["", "", "filler", "The mill's well-known wheel (3.5 m) turned, slowly."],
    ]


def test_relative_clauses_take_their_list_phase_and_structure_from_their_file(plant):
    files = {
        f"{folder}/list{number}_{name}.txt": f"the {folder} {name} of {number} left .\n\n"
        for folder in ("adapt", "test")
        for number in range(6, 11)
        for name in ("orc", "orrc", "prc", "prrc", "src", "ocont", "scont")
    }
    plant("relative-clauses", files)
    rows = published("relative-clauses", "list", "phase", "structure", "sentence")
    assert len(rows) == 70
    for number, phase, name, sentence in rows:
        assert sentence == f"The {phase.replace('prime', 'adapt')} {name} of {number} left."


def test_filler_gaps_keep_the_authors_columns(plant):
    text = "construction\tsplit\titem\tjudgement\tsentence\nadjunct\tadapt\t1\t*\tWhat fell?\n"
    plant("filler-gaps", {"stimuli.tsv": text})
    found = published("filler-gaps", "construction", "split", "sentence")
    assert found == [["adjunct", "adapt", "What fell?"]]


def test_prime_lm_pairs_each_target_with_the_prime_of_its_structure(plant):
    dative = "ppo, pdo, tpo, tdo\na cook {0} tea to a boy .,a cook {0} a boy tea .,"
    dative += "the girl sent mail to the king .,the girl sent the king mail .\n"
    transitive = "pa, pp, ta, tp\na cook {0} a boy .,a boy was {0} by a cook .,"
    transitive += "the owl sees the rat .,the rat is seen by the owl .\n"
    files = {
        "CORE_dative": dative.format("gave"),
        "LEXBOOST_Vonly_ditransitive": dative.format("sent"),
        "CORE_transitive": transitive.format("called"),
        "LEXBOOST_Vonly_transitive": transitive.format("seen"),
    }
    plant("prime-lm", {f"{stem}_15000sampled_10-1.csv": text for stem, text in files.items()})
    rows = published("context-priming", "overlap", "structure", "prime", "sentence", "verb")
    assert len(rows) == 8
    assert [rows[0], rows[3], rows[5]] == [
        ["none", "po", "A cook gave tea to a boy.", "The girl sent mail to the king.", "sent"],
        ["verb", "do", "A cook sent a boy tea.", "The girl sent the king mail.", "sent"],
        [
            "none",
            "passive",
            "A boy was called by a cook.",
            "The rat is seen by the owl.",
            "seen",
        ],
    ]


def test_new_words_are_taught_in_the_order_of_their_test_files(plant):
    texts = {
        "finetune": "a [MASK] fell .\nthen i [MASK] it .\n",
        "different_ctg0_test": "[MASK] came .\n",
        "different_ctg1_test": "we [MASK] .\n",
    }
    pairs = ("nv", "adjn", "adjv", "advn", "advv", "adjadv")
    plant("novel-categories", {f"{p}/{f}.txt": text for p in pairs for f, text in texts.items()})
    assert published("novel-words", "list", "phase", "sentence", "expected")[:4] == [
        ["noun and verb", "prime", "A wug fell.", ""],
        ["noun and verb", "test", "___ came.", "wug"],
        ["noun and verb", "prime", "Then I blicket it.", ""],
        ["noun and verb", "test", "We ___.", "blicket"],
    ]


def test_implicit_causality_gives_each_noun_its_pronoun_and_its_released_score(plant):
    stimuli = (
        "verb,item,sent,bias,isHigh \n"
        "temió,0,El niño temió a la niña porque [MASK] era así.,30,1\n"
        "asustó,0,La niña asustó al niño porque [MASK] era así.,70,0\n"
        "odió,0,El niño odió a la niña porque [MASK] era así.,50,1\n"
        "hirió,0,La niña hirió al niño porque [MASK] era así.,51,0\n"
    )
    scores = "isHigh ,score_bert,score_mbert_pro\n" + "1,.1,.15\n0,.7,.75\n0,.2,.25\n1,.6,.65\n" * 2
    files = {"stimuli/IC_mismatch_ES.csv": stimuli, "results/IC_mismatch_ES.csv": scores}
    plant("implicit-causality", files)
    columns = ["verb", "bias", "subject_pronoun", "object_pronoun"]
    assert published("implicit-causality", *columns, language="es") == [
        ["temió", "object", "él", "ella"],
        ["asustó", "subject", "ella", "él"],
        ["odió", "object", "él", "ella"],
        ["hirió", "subject", "ella", "él"],
    ]
    columns = ["model", "stage", "p_subject", "p_object"]
    assert published("implicit-causality", *columns, language="es", scored=True)[2:6] == [
        ["Spanish BERT", "original", 0.1, 0.7],
        ["Spanish BERT", "original", 0.6, 0.2],
        ["multilingual BERT", "edited", 0.15, 0.75],
        ["multilingual BERT", "edited", 0.65, 0.25],
    ]


def test_the_treebanks_genres_adapt_on_its_training_split_alone(plant):
    def sentence(genre, word):
        return f"# sent_id = {genre}-1\n" + conllu(f"{word}+ VERB 0 root; . PUNCT 1 punct")

    tokenised = "# sent_id = email-2\n# text = Go .\n" + conllu("Go VERB 0 root; . PUNCT 1 punct")
    files = {
        "en_ewt-ud-train.conllu": sentence("email", "Write") + tokenised,
        "en_ewt-ud-dev.conllu": sentence("email", "Reply"),
        "en_ewt-ud-test.conllu": sentence("reviews", "Avoid"),
    }
    plant("ud-english-ewt", files)
    assert published("forgetting", "genre", "phase", "sentence") == [
        ["email", "prime", "Write."],
        ["email", "test", "Reply."],
        ["reviews", "test", "Avoid."],
    ]


def test_browns_last_documents_are_held_out_whole(plant):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("brown/cats.txt", "a1 news\na2 news\na3 news\nb1 lore\n")
        for name in ("a1", "a2", "a3", "b1"):
            archive.writestr(f"brown/{name}", f"``/`` {name}/np ''/'' ./.\nYes/rb ?/. ?/.\n")
    plant("brown", {"brown.zip": packed.getvalue()})
    rows = published("forgetting", "phase", "sentence", corpus="brown:news")
    assert [phase for phase, _ in rows] == ["prime"] * 4 + ["test"] * 2
    assert [sentence for _, sentence in rows[-2:]] == ['"a3".', "Yes?"]


def test_subtlex_gives_zipf_frequencies_from_its_rate_per_million(plant):
    text = "Word\tFREQcount\tSUBTLWF\nthe\t51000\t1000\nOwl\t510\t10\nnull\t51\t1\n"
    plant("subtlex-us", {"SUBTLEXus74286wordstextversion.txt": text})
    found = wuglab.frequency(["The", "owl", "null"], source="subtlex-us")
    assert found.tolist() == pytest.approx([6, 4, 3])


def test_blimp_and_syntaxgym_are_suites_by_name(plant, causal, tmp_path):
    suite = write(tmp_path / "s.json", syntaxgym("(3;%match%) < (3;%mismatch%)"))
    plant("blimp", {"causative.jsonl": blimp(tmp_path / "b.jsonl").read_text()})
    plant("syntaxgym", {"cleft.json": suite.read_text()})
    accuracy = wuglab.suite(["blimp", "syntaxgym"], causal).tables["accuracy"]
    assert accuracy[["suite", "n"]].to_numpy().tolist() == [["agreement", 3], ["number", 3]]
