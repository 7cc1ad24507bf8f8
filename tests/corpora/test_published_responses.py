"""Each reader of people's responses, on made files that have the published layout."""

import made_responses
import numpy as np
import pandas as pd
import pytest

import wuglab
from wuglab import WuglabError

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")

STORIES = {1: ["Owls hunt.", "'Mice hide.'"], 8: ["Rain fell today."]}


def rows_of(name, *columns):
    table = wuglab.Responses(name).table[list(columns)].astype(object)
    return table.where(table.notna(), None).to_numpy().tolist()


def assert_refused(name):
    with pytest.raises(WuglabError, match=f"responses of {name} do not match its text"):
        wuglab.Responses(name)


def test_ucl_gets_its_first_words_and_its_order_back(plant):
    given = pd.DataFrame(
        {
            "word": ["home.", "went", "hunt", "mice."],
            "sentence": ["We went home."] * 2 + ["Owls hunt mice."] * 2,
            "sent_id": [9, 9, 2, 2],
            "context_length": [2, 1, 1, 2],
            "RTfirstpass": [240, 210, 180, 260],
            "Subtlex_log10": [4, None, 3, 2],
        }
    ).assign(item="", word2="", list=1, length=4, self_paced_reading_time=300, N400=0.5)
    plant("ucl-predictability", {"all_measures.csv": given})
    assert rows_of("ucl-predictability", "text", "word", "RTfirstpass", "excluded") == [
        [2, "Owls", None, "yes"],
        [2, "hunt", 180, "no"],
        [2, "mice.", 260, "yes"],
        [9, "We", None, "yes"],
        [9, "went", 210, "yes"],
        [9, "home.", 240, "yes"],
    ]
    plant("ucl-predictability", {"all_measures.csv": given.replace("went", "ran")})
    assert_refused("ucl-predictability")


def test_meco_has_a_row_a_word_and_a_column_for_each_of_the_authors_models(plant):
    given = pd.DataFrame(
        {
            "ianum": [2, 1, 3, 1, 2],
            "ia": ["Eulen", "Zwei", "jagen.", "Zwei", "Eulen"],
            "model": ["large"] * 3 + ["small"] * 2,
            "surp": [7, 3, 5, 4, 8],
            "prev_surp": [3, None, 7, None, 4],
            "gaze_rt": [220, 0, 260, 0, 220],
        }
    )
    others = ["len", "freq", "prev_len", "prev_freq", "prev2_len", "prev2_freq", "prev2_surp"]
    given = given.assign(trialid=1, model_ia=given["ia"], firstfix_rt=200, total_rt=300)
    plant("meco-l1", {"ge.csv": (given := given.assign(**dict.fromkeys(others, 1)))})
    assert rows_of("meco-l1:de", "word", "gaze_rt", "large", "large_lag1", "small") == [
        ["Zwei", 0, 3, None, 4],
        ["Eulen", 220, 7, 3, 8],
        ["jagen.", 260, 5, 7, None],
    ]
    plant("meco-l1", {"en.csv": given.assign(model_ia="other")})
    assert_refused("meco-l1")


@pytest.fixture
def words(plant):
    """Plants Natural Stories, in which the word in zone z has a time of 300 + z."""
    rows = [
        (story, number, place, word)
        for story, sentences in STORIES.items()
        for number, sentence in enumerate(sentences, 1)
        for place, word in enumerate(sentence.split())
    ]
    words = pd.DataFrame(rows, columns=["item", "sentence", "place", "word"])
    words["zone"] = words.groupby("item").cumcount() + 1
    trees = "".join(
        ("\n" if row.Index and not row.place else "")
        + f"{row.place + 1}\t{row.word}\t_\tX\tX\t_\t{row.place}\t{'dep' if row.place else 'root'}"
        + f"\t_\tTokenId={row.item}.{row.zone}\n"
        for row in words.itertuples()
    )
    times = words[["item", "zone"]].assign(meanItemRT=301 + words["zone"])
    files = {"all_stories.tok": words[["word", "zone", "item"]][::-1]}
    plant("natural-stories", files | {"processed_wordinfo.tsv": times})
    plant("natural-stories", {"stories-aligned.conllx": trees})
    return words


def test_natural_stories_times_move_one_word_on(words):
    assert rows_of("natural-stories", "genre", "sentence", "word", "rt") == [
        ["fairy tales", 1, "Owls", None],
        ["fairy tales", 1, "hunt.", 302],
        ["fairy tales", 2, "'Mice", 303],
        ["fairy tales", 2, "hide.'", 304],
        ["documentaries", 1, "Rain", None],
        ["documentaries", 1, "fell", 302],
        ["documentaries", 1, "today.", 303],
    ]
    assert wuglab.stimuli("reading")["word"].tolist() == words["word"].tolist()


def test_maze_times_find_their_words_past_the_two_extra_sentences(words, plant):
    sentences = np.arange(182).repeat(2)  # of two words each
    text = pd.DataFrame(
        {
            "Story_Num": 1,
            "Sentence_Num": sentences + 1,
            "Word_In_Story_Num": np.arange(364) + 1,
            "Word_In_Sentence_Num": [0, 1] * 182,
            "Word": [word for n in range(182) for word in ("Owl", f"no-{n}.")],
            "gpt_surp": 2.5,
        }
    ).astype({"Word": object})
    times = pd.DataFrame({"sentid": [32, 33, 34, 179, 182], "rt": [700, 1, 710, 720, 730]})
    times = times.assign(sentpos=2, subject="s1", wlen=[6, 9, 6, 7, 7])
    plant("natural-stories-maze", {"natural_stories_surprisals.rds": text, "boyce_2023.tsv": times})
    rows = rows_of("natural-stories-maze", "reader", "word", "rt")
    assert len(rows) == 364
    assert [row[1:] for row in rows if row[2]] == [
        ["no-32.", 700],
        ["no-33.", 710],
        ["no-178.", 720],
        ["no-180.", 730],
    ]
    assert wuglab.stimuli("reading", "natural-stories-maze")["rt"].count() == 4
    plant("natural-stories-maze", {"boyce_2023.tsv": times.assign(wlen=5)})
    assert_refused("natural-stories-maze")


def test_sap_marks_the_same_word_in_a_sentence_and_its_control(plant):
    hard, easy = ("As we ate  pie fell down there.", 4), ("As we ate, the pie fell down there.", 5)
    sets = {
        "ClassicGP": ("GPE_NPZ", "NPZ_AMB", "NPZ_UAMB"),
        "Agreement": ("Agr", "UNAGREE", "AGREE"),
        "AttachmentAmbiguity": ("GPE_low", "AttachLow", "AttachMulti"),
    }
    for name, (effect, *conditions) in sets.items():
        items = pd.DataFrame([hard, easy], columns=["Sentence", "disambPosition_0idx"])
        items = items.assign(item=7, condition=conditions)
        effects = pd.DataFrame({"coef": [effect, effect, "other"], "ROI": [0, 1, 0]})
        effects = effects.assign(item=7, mean=[40.0, 90.0, 1.0]).astype({"coef": object})
        plant("sap-benchmark", {f"items_{name}.pivot.csv": items, f"{name}/by_item.rds": effects})
    rows = rows_of("sap-benchmark", "construction", "effect", "sentence", "control")
    assert [row[0] for row in rows[::2]] == ["NP/Z", "agreement", "low attachment"]
    assert [row[1:] for row in rows[:2]] == [
        [40, *(f"As we ate{x} pie {{critical:fell}} down there." for x in ("", ", the"))],
        [90, *(f"As we ate{x} pie fell {{critical:down}} there." for x in ("", ", the"))],
    ]
    plant("sap-benchmark", {"items_filler.pivot.csv": "item,Sentence\n73,It rained.\n"})
    with_fillers = wuglab.stimuli("effect-sizes")
    assert with_fillers["construction"].tolist() == [*["NP/Z"] * 2, *["agreement"] * 2, "filler"]
    assert with_fillers["sentence"].iloc[-1] == "It rained."
    plant("sap-benchmark", {f"items_{name}.pivot.csv": items.assign(disambPosition_0idx=4)})
    assert_refused("sap-benchmark")


def test_completions_leave_out_starred_and_missing_answers(plant):
    answers = {"Answer_1": ["tea ", "mice"], "Answer_2": ["No Response", "r*ts"]}
    wide = pd.DataFrame({"Question": ["She  drank ______.", "Owls hunt ___."], **answers})
    wide = wide.assign(Answer_3=["milk", ""], Number_of_Unique_Responses=[3, 2])
    shares = {1: [0.5, 0.125], 2: [0.25, 0.875], 3: [0.25, None]}
    wide = wide.assign(**{f"Percent_of_Responses_{n}": each for n, each in shares.items()})
    plant("completion-norms", {"output.tsv": wide})
    assert rows_of("completion-norms", "item", "sentence", "cloze_surprisal") == [
        [1, "She drank {word:tea}.", 1],
        [1, "She drank {word:milk}.", 2],
        [2, "Owls hunt {word:mice}.", 3],
    ]
    plant("completion-norms", {"output.tsv": wide.assign(Number_of_Unique_Responses=3)})
    assert_refused("completion-norms")


def test_dtfit_marks_the_object_and_for_the_study_of_heads_the_verb(plant):
    verbs = ["caught", "ate", "saw"]
    given = pd.DataFrame(
        [
            (f"The owl {verb} the {noun}.", kind, score, item)
            for item, verb in enumerate(verbs, 1)
            for noun, kind, score in [("field mouse", "Plausible", 6.5), ("car", "Implausible", 2)]
        ],
        columns=["Sentence", "Plausibility", "Score", "ItemNum"],
    )
    plant("dtfit", {"clean_DTFit_human_dat.csv": given})
    assert rows_of("dtfit", "condition", "sentence", "rating")[:2] == [
        ["plausible", "The owl caught the {object:field mouse}.", 6.5],
        ["implausible", "The owl caught the {object:car}.", 2],
    ]
    marked = wuglab.stimuli("encapsulation", "dtfit")["sentence"].iloc[0]
    assert marked == "The owl {governor:caught} the {dependent:field mouse}."
    plant("dtfit", {"clean_DTFit_human_dat.csv": given.assign(ItemNum=1)})
    assert_refused("dtfit")


def test_acceptability_ratings_count_their_raters(plant):
    header = "ID,translated,sentence,full-ratings,mean-ratings\n"
    file = "context-none-ratings.csv"
    plant("acceptability-ratings", {file: header + '5,0,We go.,"4,3,2",3\n6,1,Go we.,"1,2",1.5\n'})
    assert rows_of("acceptability-ratings", "item", "sentence", "rating", "raters") == [
        [5, "We go.", 3, 3],
        [6, "Go we.", 1.5, 2],
    ]
    plant("acceptability-ratings", {file: header + '5,0,We go.,"4,3,2",2\n'})
    assert_refused("acceptability-ratings")


@pytest.mark.parametrize("key", ["text", "text!="])
def test_a_named_data_set_keeps_its_own_exclusions_beside_a_list_of_the_users(plant, key):
    random = np.random.default_rng(0)
    rows = made_responses.readings(made_responses.texts(random, 30, 20), random, 1, 3.0)
    rows = rows.sort_values(["text", "position"]).assign(word=rows["word"].str.strip(".,"))
    given = rows[["word", "bits"]].assign(
        sent_id=rows["text"],
        sentence=rows.groupby("text")["word"].transform(" ".join),
        context_length=(place := rows.groupby("text").cumcount()),
        Subtlex_log10=np.where(place == 4, np.nan, random.random(len(rows))),
        length=rows["word"].str.len(),
        RTfirstpass=rows["rt"],
    )
    plant("ucl-predictability", {"all_measures.csv": given.assign(item="", word2="", list=1)})
    texts, how = rows["text"].unique()[:10].tolist(), {"response": "RTfirstpass"}
    people = wuglab.Responses("ucl-predictability", predictor="bits", exclude={key: texts}, **how)
    chosen = rows["text"].isin(texts) == (key == "text")
    assert people.compare()["counts"]["excluded"].item() == (chosen | place.eq(4)).sum()
