def test_the_flags_choose_the_first_row(embedalign, files):
    files(**{"a.csv": "door,porte\nrain,pluie\n", "one": "0-0\n", "two": "0-0\n0-0\n"})
    status, _, messages = embedalign("lexicon", "-i", "a.csv", "--links", "one")
    assert status == 2 and "--no-header" in messages
    assert len(embedalign("lexicon", "-i", "a.csv", "--links", "one", "--header")[1]) == 2
    assert len(embedalign("lexicon", "-i", "a.csv", "--links", "two", "--no-header")[1]) == 3
    assert embedalign("score", "two", "two", "-i", "a.csv", "--no-header")[0] == 0


def test_filter_keeps_the_first_row_that_it_was_told_of(embedalign, files):
    files(**{"a.csv": 'left,right\n"yes, sir",oui monsieur\na dog,il pleut\n', "links": "0-0 1-1\n\n"})
    flags = "filter", "-i", "a.csv", "--links", "links", "--min-score", 0.5
    assert embedalign(*flags, "--header")[:2] == (0, ["left,right", '"yes, sir",oui monsieur'])
    assert "a.csv, line 1" in embedalign(*flags)[2]
