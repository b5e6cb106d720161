"""The exports of Label Studio, and spaCy's lists, come out in the form that they had."""

import json

import pytest

L1, L2 = "Eva Lund left Oslo", "Oslo verließ Eva Lund"


def span(name, start, end, labels, text=L1, **value):
    value = {"start": start, "end": end, "text": text[start:end], "labels": labels} | value
    return {"id": name, "from_name": "label", "to_name": "body", "type": "labels", "value": value}


def task(results, **data):
    return {"id": 4, "data": data or {"text": L1}, "annotations": [{"id": 9, "result": results}], "predictions": [12]}


@pytest.fixture
def project(embedalign, files):
    def run(labels, l2=L2, links="0-2 1-3 2-1 3-0", name="labels.json"):
        files(**{name: labels if isinstance(labels, str) else json.dumps(labels), "l2": l2 + "\n", "links": links})
        status, lines, messages = embedalign("project", name, "-t", "l2", "--links", "links")
        return status, "\n".join(lines).replace(', "projection_score": 1.0', ""), messages

    return run


def test_a_task_keeps_all_but_its_text_and_offsets(project):
    def example(text, person, place):
        note = span("a", *person, [], text) | {"type": "textarea"}
        note["value"] = {"start": person[0], "end": person[1], "text": ["a painter"]}
        relation = {"type": "relation", "from_id": "a", "to_id": "b", "labels": ["left"]}
        choice = {"type": "choices", "value": {"choices": ["news"]}}
        results = [span("a", *person, ["PER", "ARTIST"], text), note, span("b", *place, ["LOC"], text)]
        found = task([*results, relation, choice], source="a newspaper of the nineteenth century", story=text)
        return [found | {"drafts": [{"result": results[2:]}]}]

    assert json.loads(project(example(L1, (0, 8), (14, 18)))[1]) == example(L2, (13, 21), (0, 4))


def test_a_relation_goes_with_its_span(project):
    relation = {"type": "relation", "from_id": "a", "to_id": "b"}
    labels = [task([span("a", 0, 8, ["PER"]), span("b", 14, 18, ["LOC"]), relation])]
    _, output, messages = project(labels, links="0-2 1-3")
    assert json.loads(output) == [task([span("a", 13, 21, ["PER"], L2)], text=L2)]
    assert "LOC 'Oslo' has no links" in messages and "1 relation(s)" in messages


def test_one_task_with_a_line_break_in_a_span(project):
    labels = task([span("a", 0, 8, ["PER"])], text="Eva\nLund left Oslo")
    labels["annotations"][0]["result"][0]["value"]["text"] = "Eva\\nLund"
    assert json.loads(project(labels)[1]) == task([span("a", 13, 21, ["PER"], L2)], text=L2)


def test_the_short_export(project):
    def example(text, start, end):
        return [{"text": text, "id": 1, "label": [span("", start, end, ["LOC"], text)["value"]]}]

    assert json.loads(project(example(L1, 14, 18))[1]) == example(L2, 0, 4)


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ([span("a", 0, 8, ["PER"], "Max Berg")], "a span's text is 'Max Berg'"),
        ([{"value": {"start": "/p[1]", "end": "/p[1]", "startOffset": 0, "endOffset": 3}}], "only spans of plain"),
        ([span("a", 0, 8, ["PER"]), span("b", 0, 3, ["PER"]) | {"to_name": "title"}], "its spans are in several"),
    ],
)
def test_a_task_that_cannot_be_projected_is_named(project, results, cause):
    status, output, messages = project([task(results)])
    assert status and not output
    assert f"labels.json, line 1: record 1: {cause}" in messages


@pytest.mark.parametrize(("header", "separator"), [("-DOCSTART- -X- O\n", " -X- _ "), ("", "\t")])
def test_a_conll_label_may_have_spaces(project, header, separator):
    def conll(text, tags):
        return header + "".join(f"{word}{separator}{tag}\n" for word, tag in zip(text.split(), tags, strict=True))

    tags = ["B-Full name", "I-Full name", "O", "B-Place of birth"]
    assert project(conll(L1, tags), name="labels.conll")[1] == conll(L2, [tags[3], "O", *tags[:2]])


@pytest.mark.parametrize(
    "container", [lambda one: [one], lambda one: one, lambda one: {"classes": ["PER", "LOC"], "annotations": [one]}]
)
def test_spacys_list_form(project, container):
    def example(text, person, place):
        annotations = {"entities": [[*person, "PER"]], "spans": {"sc": [[*place, "LOC"]]}, "cats": {"news": 1}}
        return container([text, annotations])

    output = project(example(L1, (0, 8), (14, 18)), name="labels")[1]
    assert json.loads(output) == example(L2, (13, 21), (0, 4))
