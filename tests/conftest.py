import os
import shutil
import socket
import string
from pathlib import Path

import pyro
import pytest
import torch
from hypothesis import HealthCheck, settings

from pyro_embedalign import load
from pyro_embedalign.config.compose import compose
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.system import compiling
from pyro_embedalign.system.processes import collect_seldom
from pyro_embedalign.text import sample
from tests.gpu.real import gpu, kind_of_gpu  # noqa: F401

FIXTURES = Path(__file__).parent / "fixtures"
# Those of the models in fixtures/format1 and format2.
SETTINGS = ["dim=16", "words.buckets=512", "trainer.epochs=12", "guide.dropout_tokens=0", "likelihood.bfloat16=false"]
os.environ["HF_HUB_OFFLINE"] = "1"  # the tests make their own tiny encoders
collect_seldom()
compiling._say_once()  # or else whichever test compiles first would find that in its log
torch.set_num_threads(1)  # tiny tensors are faster on one

# The same examples on every run, however busy the machine is. Each example writes over the last one's files.
unwanted = [HealthCheck.too_slow, HealthCheck.function_scoped_fixture]
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=unwanted)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if "data_root" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no GPU")


@pytest.fixture(autouse=True)
def no_downloads(tmp_path):
    """Sends any download to a closed port on this machine, and keeps the user's cache out of it."""
    # Not the fixture: asked for here, it would outlast a test's other fixtures and put their patches back.
    with socket.socket() as closed, pytest.MonkeyPatch.context() as monkeypatch:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("EMBEDALIGN_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield


@pytest.fixture(autouse=True)
def own_param_store():
    with pyro.get_param_store().scope():
        yield


@pytest.fixture(scope="session")
def data_root():
    if not os.environ.get("EMBEDALIGN_DATA"):
        pytest.skip("EMBEDALIGN_DATA is not set")
    return Path(os.environ["EMBEDALIGN_DATA"]).resolve()


@pytest.fixture(scope="module")  # not the session, since Playwright holds the event loop until it stops
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory):
    """The folder of a short run of the paper's model on the synthetic sample."""
    folder = tmp_path_factory.mktemp("run")
    config = compose("+experiment=enfr", "data=sample", "trainer.epochs=4", "trainer.lr=0.01", "device=cpu")
    run_experiment(config, folder)
    return folder


@pytest.fixture(scope="session")
def paper_model(sample_run):
    return load(sample_run / "model", "cpu")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny BERT with random weights, whose pieces are letters. It reads 20 pieces at a time."""
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder, letters = tmp_path_factory.mktemp("encoder") / "tiny, ${bert}", string.ascii_letters
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    BertTokenizerFast(vocab={piece: k for k, piece in enumerate(pieces)}, do_lower_case=False).save_pretrained(folder)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(pieces), max_position_embeddings=24, initializer_range=0.5, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def model():
    """The folder of a small aligner that was trained on the synthetic sample."""
    return FIXTURES / "format1" / "model"


@pytest.fixture(scope="session")
def bilingual(tmp_path_factory):
    """The folder of a tiny BERT that knows the sample's two languages: each French word is near its translations."""
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder, pairs = tmp_path_factory.mktemp("bilingual"), sample.generate(300, 1)
    words = sorted({word for pair in pairs for word in pair.l1 + pair.l2})
    ids = {word: k for k, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    BertTokenizerFast(vocab=ids, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    bert = BertModel(BertConfig(vocab_size=len(ids), max_position_embeddings=24, **sizes))
    own, vectors = torch.randn(len(ids), 64), bert.embeddings.word_embeddings.weight.data.zero_()
    for x, y in sorted({(pair.l1[i], pair.l2[j]) for pair in pairs for i, j in pair.links}):
        vectors[ids[y]] += own[ids[x]]
    english = [ids[word] for word in {"[UNK]", *(word for pair in pairs for word in pair.l1)}]
    vectors[english] = own[english]
    bert.save_pretrained(folder)
    return folder
