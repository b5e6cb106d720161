"""Each format of labels comes out as it went in."""

import json
import os
from pathlib import Path

import pytest

L1, L2, LINKS = "Ann met Bob Lee", "Bob Lee a vu Anne", "0-4 1-3:0.4 2-0:0.6 3-1:0.6"
WORDS = L1.split()


@pytest.fixture
def project(embedalign, files):
    """Gives the output and the messages. Labels that are not a string are one JSON value."""

    def run(labels, *flags, l2=L2, links=LINKS, target="l2"):
        files(labels=labels if isinstance(labels, str) else json.dumps(labels), links=links + "\n")
        files(**{target: l2 + "\n"})
        status, lines, messages = embedalign("project", "labels", "-t", target, "--links", "links", *flags)
        assert status == 0, messages
        output = "\n".join(lines)
        return output if isinstance(labels, str) else json.loads(output), messages

    return run


def entity(number, start, end):
    return {"id": number, "start_offset": start, "end_offset": end, "label": "PER"}


def without_scores(spans):
    assert all(0 < span.pop("projection_score") <= 1 for span in spans)
    return spans


@pytest.mark.parametrize("key", ["label", "labels", "entities", "gold"])
def test_triples_stay_triples(key, project):
    found, _ = project({"id": 1, "text": L1, key: [[0, 3, "A"], [8, 15, "B"]], "Comments": []})
    assert found == {"id": 1, "text": L2, key: [[13, 17, "A"], [0, 7, "B"]], "Comments": []}


def test_spans_may_end_inside_a_token_and_stay_apart(project):
    record = {"text": "(Ann/Bob)", "label": [[1, 4, "A"], [5, 8, "B"]]}
    assert project(record, l2="ici (Ann/Bob)", links="0-1")[0]["label"] == [[5, 8, "A"], [9, 12, "B"]]
    found, messages = project(record, l2="eux", links="0-0")
    assert found["label"] == [[0, 3, "A"]] and "another span" in messages


def test_relations_by_id_follow_their_spans_or_are_reported(project):
    relations = [{"from_id": 7, "to_id": 9, "type": "met"}, {"from_id": 7, "to_id": 8, "type": "did"}]
    record = {"text": L1, "entities": [entity(7, 0, 3), entity(8, 4, 7), entity(9, 8, 15)], "relations": relations}
    found, messages = project(record, "--unplaced", "lost", links="0-4 2-0 3-1")
    assert without_scores(found["entities"]) == [entity(7, 13, 17), entity(9, 0, 7)]
    assert found["relations"] == relations[:1] and "1 relation(s) were dropped" in messages
    assert json.loads(Path("lost").read_text().splitlines()[1])["relation"] == relations[1]


@pytest.mark.parametrize(
    "given, wanted",
    [
        ({"head": 0, "tail": 2}, {"head": 0, "tail": 1}),
        ({"head": 0, "child": 3}, {"head": 4, "child": 1}),
        ({"head": 0, "child": 2}, {"head": 4, "child": 0}),
        ({"head": [0, 1], "tail": {"start": 2, "end": 4}}, {"head": [4, 5], "tail": {"start": 0, "end": 2}}),
        ({"subj_start": 2, "subj_end": 4}, {"subj_start": 0, "subj_end": 2}),
        ([0, 1, 2, 4, "met"], [4, 5, 0, 2, "met"]),
    ],
)
def test_relations_by_position_token_or_offset(given, wanted, project):
    spans = [{"start": start, "end": end, "type": "X"} for start, end in [(0, 1), (1, 2), (2, 4)]]
    found, _ = project({"tokens": WORDS, "entities": spans, "relations": [given]}, links="0-4 2-0 3-1")
    assert found["relations"] == [wanted]


def test_bare_names_of_relations_are_classes_or_tags(project):
    found, messages = project({"text": L1, "label": [[0, 3, "A"]], "relations": ["met"]})
    assert found["relations"] == ["met"] and not messages
    found, _ = project({"tokens": WORDS, "rels": ["nsubj", "root", "obj", "flat"]})
    assert found["rels"] == ["obj", "flat", "_", "root", "nsubj"]


def test_prodigy_gets_new_tokens_and_no_old_hashes(project):
    def span(start, end, first, last):
        return {"start": start, "end": end, "token_start": first, "token_end": last, "label": "PER"}

    tokens = [{"text": w, "start": 4 * k, "end": 4 * k + 3, "id": k, "ws": k < 3} for k, w in enumerate(WORDS)]
    ann, bob = span(0, 3, 0, 0), span(8, 15, 2, 3)
    relations = [{"head": 0, "child": 3, "head_span": ann, "child_span": bob}, {"head": 1, "child": 0}]
    record = {"text": L1, "tokens": tokens, "spans": [ann | {"text": "Ann"}, bob], "relations": relations}
    found, _ = project(record | {"_input_hash": 1, "_task_hash": 2, "answer": "accept"})
    ann, bob = span(13, 17, 4, 4), span(0, 7, 0, 1)
    assert list(found) == [*record, "answer"]
    assert without_scores(found["spans"]) == [ann | {"text": "Anne"}, bob]
    assert found["relations"] == [{"head": 4, "child": 1, "head_span": ann, "child_span": bob}, {"head": 3, "child": 4}]
    assert found["tokens"][4] == {"text": "Anne", "start": 13, "end": 17, "id": 4, "ws": False}


ANN = {"start": 0, "end": 3, "label": "PER"}
HASHES = {"_input_hash": 1, "_task_hash": 2}


@pytest.mark.parametrize(
    "task",
    [
        {"text": L1, "spans": [ANN]},
        {"text": L1, "spans": []},
        {"text": L1, "spans": [ANN], "tokens": []},
        {"text": L1, "spans": [ANN], "tokens": WORDS},
        {"text": L1, "spans": [ANN | HASHES | {"input_hash": 1}]},
        {"text": L1, "spans": [ANN], "versions": [{"sessions": ["a"]} | HASHES], "options": [{"id": 1} | HASHES]},
        {"text": L1, "spans": [ANN], "relations": [{"head_span": ANN | {"input_hash": 1}, "child_span": ANN} | HASHES]},
        {"text": L1, "label": [[0, 3, "PER"]]},
        {"tokens": WORDS, "tags": ["B-PER", "O", "O", "O"]},
        {"context": L1, "answers": {"text": ["Ann"], "answer_start": [0]}},
    ],
    ids=range(10),
)
@pytest.mark.parametrize("is_array", [False, True])
def test_no_form_of_task_keeps_a_hash_of_l1(task, is_array, project):
    task = task | HASHES | {"answer": "accept", "meta": {"file_hash": "f"} | HASHES}
    found, _ = project([task] if is_array else task)
    found = found[0] if is_array else found
    assert found["answer"] == "accept" and found.pop("meta") == {"file_hash": "f"}
    assert "hash" not in json.dumps(found)


@pytest.mark.parametrize(
    "given, wanted",
    [
        ("B-X O B-Y I-Y", "B-Y I-Y O O B-X"),
        ("B O B I", "B I O O B"),
        ("U-X O B-Y L-Y", "B-Y L-Y O O U-X"),
        ("S-X O B-Y E-Y", "B-Y E-Y O O S-X"),
        ("PROPN VERB X X", "X X _ VERB PROPN"),
        ("O O PER PER", "PER PER O O O"),
        ([3, 0, 1, 2], [1, 2, 0, 0, 3]),
        ([12, 16, 12, 12], [12, 12, -1, 16, 12]),
    ],
)
def test_a_list_of_tags_under_any_key(given, wanted, project):
    given, wanted = (tags.split() if isinstance(tags, str) else tags for tags in (given, wanted))
    found, _ = project({"tokens": WORDS, "any": given, "topics": ["a"]})
    assert found == {"tokens": L2.split(), "any": wanted, "topics": ["a"]}


def test_other_lists_for_each_token_fit_the_translation(project):
    record = {"tokens": WORDS, "ner": ["B-X", "O", "B-X", "I-X"], "ids": [0, 2, 0, 1], "space_after": [True] * 4}
    found, messages = project([record | {"lemmas": WORDS}], "--raw", l2=L2 + ".")
    assert found[0].keys() == record.keys() and "lemmas" in messages
    assert (found[0]["ids"], found[0]["space_after"]) == ([0, 1, 2, 2, 0, 2], [True] * 4 + [False] * 2)


@pytest.mark.parametrize("frame", [lambda records: records, lambda records: {"data": records, "version": 2}])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_stays_an_array(frame, indent, project):
    labels = json.dumps(frame([{"text": L1, "label": [[0, 3, "A"]]}] * 2), indent=indent)
    output, _ = project(labels, l2=f"{L2}\n{L2}", links=f"{LINKS}\n{LINKS}")
    assert json.loads(output) == frame([{"text": L2, "label": [[13, 17, "A"]]}] * 2)


EMOJI_L1, EMOJI_L2, EMOJI_LINKS = "😀😀 Ann met Bob", "😀 Bob vit Anne", "1-3 2-2"
ANN_IN_UTF16, ANN_IN_CHARACTERS = ((5, 8), (11, 15)), ((3, 6), (10, 14))  # in L1, and in L2


def triple(start, end):
    return [start, end, "PER"]


def doccano_entity(start, end):
    return entity(1, start, end)


def plain_span(start, end):
    return {"start": start, "end": end, "label": "PER"}


def offsets_in(span):
    return tuple(
        span[:2] if isinstance(span, list) else (span[key] for key in span if key.startswith(("start", "end")))
    )


@pytest.mark.parametrize(
    "key, span, others, flags, offsets",
    [
        ("label", triple, {}, [], ANN_IN_UTF16),
        ("labels", triple, {}, [], ANN_IN_UTF16),
        ("entities", doccano_entity, {"relations": []}, [], ANN_IN_UTF16),
        ("annotations", doccano_entity, {}, [], ANN_IN_UTF16),
        ("entities", triple, {"Comments": []}, [], ANN_IN_UTF16),
        ("entities", triple, {}, [], ANN_IN_CHARACTERS),
        ("spans", plain_span, {}, [], ANN_IN_CHARACTERS),
        ("entities", triple, {}, ["--utf16-offsets"], ANN_IN_UTF16),
        ("label", triple, {}, ["--no-utf16-offsets"], ANN_IN_CHARACTERS),
        ("spans", lambda *ends: plain_span(*ends) | {"text": "Ann"}, {}, [], ANN_IN_UTF16),
        ("entities", lambda *ends: doccano_entity(*ends) | {"text": "Ann"}, {}, [], ANN_IN_CHARACTERS),
    ],
    ids=range(11),
)
def test_a_span_after_an_emoji_is_read_and_written_in_its_file_s_unit(key, span, others, flags, offsets, project):
    record = {"text": EMOJI_L1, key: [span(*offsets[0])]} | others
    found, messages = project(record, *flags, l2=EMOJI_L2, links=EMOJI_LINKS)
    assert list(map(offsets_in, found[key])) == [offsets[1]] and not messages


@pytest.mark.parametrize("key, wanted", [("label", [11, 15, "PER"]), ("entities", [10, 14, "PER"])])
def test_the_unit_holds_when_only_the_translation_has_an_emoji(key, wanted, project):
    assert project({"text": L1, key: [triple(0, 3)]}, l2=EMOJI_L2, links="0-3")[0][key] == [wanted]


def test_doccano_counts_utf16_where_characters_would_give_a_word_too(project):
    record = {"text": "😀😀😀😀 Ann met Bob", "label": [triple(9, 12)]}
    assert project(record, l2=EMOJI_L2, links=EMOJI_LINKS)[0]["label"] == [triple(11, 15)]


def test_the_unit_that_one_record_shows_holds_for_the_whole_file(project):
    records = [
        {"text": "Oh Ann met Bob", "spans": [plain_span(3, 6)]},
        {"text": EMOJI_L1, "spans": [plain_span(5, 8) | {"text": "Ann"}]},
        {"text": "😀😀😀😀 Ann met Bob", "spans": [plain_span(9, 12)]},
    ]
    found, _ = project(records, l2="\n".join([EMOJI_L2] * 3), links="\n".join([EMOJI_LINKS] * 3))
    assert [offsets_in(record["spans"][0]) for record in found] == [(11, 15)] * 3


def squad(context, questions):
    return {"version": "v2.0", "data": [{"title": "T", "paragraphs": [{"context": context, "qas": questions}]}]}


def test_squad_takes_paragraphs_and_questions_from_its_translation(project):
    questions = [
        {"id": "a", "question": "Who?", "answers": [{"text": "Bob Lee", "answer_start": 8}]},
        {"id": "b", "question": "What?", "answers": [{"text": "met", "answer_start": 4}]},
        {"id": "c", "question": "Why?", "answers": [], "is_impossible": True},
    ]
    l2 = json.dumps(squad("Voici\nBob Lee", [{"id": "a", "question": "Qui ?"}]))
    found, messages = project(squad("Ann met\nBob Lee", questions), l2=l2, links="2-1 3-2", target="l2.json")
    answer = {"text": "Bob Lee", "answer_start": 6, "projection_score": 1.0}
    assert found == squad("Voici\nBob Lee", [{"id": "a", "question": "Qui ?", "answers": [answer]}, questions[2]])
    assert "b 'met' has no links" in messages and "questions stay in L1" in messages


def test_a_translation_of_another_paragraph_is_refused(embedalign, files):
    question = {"id": "a", "question": "Who?", "answers": [{"text": "Ann", "answer_start": 0}]}
    files(labels=json.dumps(squad(L1, [question])), links=LINKS)
    files(**{"l2.json": json.dumps(squad(L2, [{"id": "z", "question": "Où ?"}]))})
    status, lines, messages = embedalign("project", "labels", "-t", "l2.json", "--links", "links")
    assert status and not lines and "labels, line 1: question a" in messages


def test_a_row_of_squad_keeps_its_lists(project):
    found, _ = project({"context": L1, "question": "Who?", "answers": {"text": ["Ann"], "answer_start": [0]}})
    assert found == {"context": L2, "question": "Who?", "answers": {"text": ["Anne"], "answer_start": [13]}}


def test_parts_of_speech_cross_word_by_word(project):
    output, messages = project("Ann PROPN\nmet VERB\nBob PROPN\nLee PROPN\n")
    assert output == "Bob\tPROPN\nLee\tPROPN\na\t_\nvu\tVERB\nAnne\tPROPN\n" and "1 of 5 words" in messages


CONLLU = """# sent_id = 1
# text = Ann's here
1-2 Ann's _ _ _ _ _ _ _ _
1 Ann Ann PROPN NNP Number=Sing 3 nsubj _ NER=B-PER
2 's be AUX VBZ _ 3 cop _ _
2.1 is be AUX _ _ _ _ 3:cop _
3 here here ADV RB _ 0 root _ _
"""


def test_conllu_keeps_parts_of_speech_arcs_and_entities(project):
    output, _ = project(CONLLU, "--raw", l2="Ici est Anne.", links="0-2 1-1 2-0")
    assert output.splitlines()[:2] == ["# sent_id = 1", "# text = Ici est Anne."]
    assert [line.replace("\t", " ") for line in output.splitlines()[2:]] == [
        "1 Ici _ ADV _ _ 0 root _ _",
        "2 est _ AUX _ _ 1 cop _ _",
        "3 Anne _ PROPN _ _ 1 nsubj _ NER=B-PER|SpaceAfter=No",
        "4 . _ X _ _ 1 dep _ GuessedHead=Yes",
    ]
    assert project(CONLLU, "--columns", 2, 5, l2="Ici Anne", links="0-1 2-0")[0] == "Ici\tRB\nAnne\tNNP\n"


@pytest.mark.parametrize(
    "labels",
    [
        "Ann B-SURE\nmet B-WEAK\nBob O\nLee O\n",
        "Ann SURE\nmet WEAK\nBob X\nLee X\n",
        CONLLU.replace("PROPN", "SURE").replace("AUX", "WEAK"),
        {"tokens": WORDS, "tags": ["B-SURE", "B-WEAK", "O", "O"]},
        {"text": L1, "label": [[0, 3, "SURE"], [4, 7, "WEAK"]]},
        {"text": L1, "spans": [{"start": 0, "end": 3, "label": "SURE"}, {"start": 4, "end": 7, "label": "WEAK"}]},
        squad(L1, [{"id": i, "answers": [{"text": L1[k], "answer_start": k}]} for i, k in [("SURE", 0), ("WEAK", 4)]]),
    ],
    ids=range(7),
)
def test_min_score_drops_the_doubtful_in_every_format(labels, project):
    links = "0-4 1-3:0.1"
    assert "WEAK" in str(project(labels, links=links)[0])
    output = str(project(labels, "--min-score", 0.5, links=links)[0])
    assert "SURE" in output and "WEAK" not in output


def test_an_array_may_come_from_a_pipe(embedalign, files):
    files(l2=L2, links=LINKS)
    reader, writer = os.pipe()
    with open(reader), open(writer, "w") as pipe:
        json.dump([{"text": L1, "label": [[0, 3, "A"]]}], pipe, indent=1)
        pipe.close()
        lines = embedalign("project", f"/dev/fd/{reader}", "--format", "jsonl", "-t", "l2", "--links", "links")[1]
    assert json.loads("".join(lines))[0]["label"] == [[13, 17, "A"]]


def records_of(text):
    return json.loads(text) if text.startswith("[") else [json.loads(line) for line in text.split("\n") if line]


def diagonal(texts):
    return "\n".join(" ".join(f"{k}-{k}" for k in range(len(list(filter(None, text.split(" ")))))) for text in texts)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["doccano.tn.jsonl", "doccano-relations.en.jsonl", "prodigy.en.jsonl", "ronec.ro.json", "skillspan.en.jsonl"],
)
def test_real_labels_are_the_same_on_a_copy_of_their_text(name, data_root, project):
    labels = (data_root / "formats" / name).read_text(encoding="utf-8")
    given = records_of(labels)
    texts = [record.get("text") or " ".join(record["tokens"]) for record in given]
    output, _ = project(labels, l2="\n".join(texts), links=diagonal(texts))

    def labels_of(record):
        def words(span):
            start, end = span[:2] if isinstance(span, list) else (span[k] for k in keys if k in span)
            return record["text"][start:end].strip()

        keys = "start", "start_offset", "end", "end_offset"
        spans = [words(span) for key in ("label", "entities", "spans") for span in record.get(key, [])]
        arcs = [r if "from_id" in r else words(r["child_span"]) for r in record.get("relations", [])]
        return spans, arcs, [record.get(key) for key in ("ner_tags", "ner_ids", "tags_skill", "tags_knowledge")]

    assert list(map(labels_of, records_of(output))) == list(map(labels_of, given))


@pytest.mark.slow
def test_a_real_treebank_is_the_same_on_a_copy_of_its_words(data_root, project):
    def sentences(text):
        blocks = [[line.split("\t") for line in block.split("\n")] for block in text.strip().split("\n\n")]
        return [[(row[1].replace(" ", ""), row[3], *row[6:8]) for row in rows if row[0].isdigit()] for rows in blocks]

    labels = (data_root / "formats" / "pud.fr.conllu").read_text(encoding="utf-8")
    texts = [" ".join(word[0] for word in words) for words in sentences(labels)]
    found = sentences(project(labels, l2="\n".join(texts), links=diagonal(texts))[0])
    assert found == sentences(labels) and sum(map(len, found)) == 2604
