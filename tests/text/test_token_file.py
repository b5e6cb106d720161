import pickle
import subprocess
import sys

from pyro_embedalign.text import sample, sentences
from pyro_embedalign.text.sentences import Sentences

TEXT = [pair.l1 for pair in sample.generate(200, 0)] + [[], ["The", "é"]]


def test_text_on_disk_equals_text_in_memory_here_and_in_a_child(monkeypatch):
    in_memory = Sentences.from_tokens(TEXT)
    counts, chosen = in_memory.counts(), in_memory.lengths % 2 == 0
    some_counts = in_memory.counts(chosen)
    monkeypatch.setattr(sentences, "MAX_IN_MEMORY", 50)
    monkeypatch.setattr(sentences, "_CHUNK", 7)
    on_disk = Sentences.from_tokens(TEXT)
    assert on_disk.tokens.file and not in_memory.tokens.file
    assert [on_disk.written(k) for k in range(len(TEXT))] == [list(tokens) for tokens in TEXT]
    assert (on_disk.counts() == counts).all() and (on_disk.counts(chosen) == some_counts).all()

    script = "import pickle, sys; from pyro_embedalign.text import sentences; sentences.MAX_IN_MEMORY = 50\n"
    script += "text = pickle.load(sys.stdin.buffer); print(bool(text.tokens.file), text.counts().tolist())"
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(on_disk))
    assert output.decode().strip() == f"True {counts.tolist()}"
