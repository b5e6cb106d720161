import nltk

from pyro_embedalign import lexicon, load


def test_a_result_has_offsets_and_converts(model):
    l1, l2 = "The red  car.", "La voiture rouge."
    raw, given = load(model).align([(l1, l2), (["car"], ["voiture"])], tokenize=("en", "fr"))
    words = {(l1[slice(*raw.l1_offsets[i])], l2[slice(*raw.l2_offsets[j])]) for i, j in raw}
    assert {("red", "rouge"), ("car", "voiture")} <= words and raw.l1 == ["The", "red", "car", "."]
    assert given.l1_offsets is None and given.to_nltk() == nltk.translate.Alignment.fromstring("0-0")
    assert lexicon([raw, given])[0] == ("car", "voiture", 2, 1.0, 1.0)


def test_a_result_draws_itself(model):
    (alignment,) = load(model).align([("<b> car", "voiture")])
    html = alignment._repr_html_()
    assert "<b>" not in html and "&lt;b&gt;" in html and html.count("<td") == 2
