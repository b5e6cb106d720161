import copy
import threading

from pyro_embedalign.tools.review.background import Background
from pyro_embedalign.tools.review.server import create_app


def test_a_model_that_is_asked_for_during_training_is_the_better_one(review, aligner, tmp_path):
    def train():
        asked.wait()
        return better

    def wait_for_training():
        asked.set()
        Background.wait_for_training(background)

    asked, saved, better = threading.Event(), [], copy.copy(aligner)
    better.save = saved.append
    background = Background(review, train)
    background.wait_for_training = wait_for_training
    client = create_app(background).test_client()
    background.start()
    assert client.post("/api/next", json={}).json["status"]["training"]
    assert client.post("/api/model", json={"folder": str(tmp_path / "model")}).status_code == 200
    assert saved == [tmp_path / "model"] and not client.get("/api/status").json["training"]


def test_a_failure_of_training_stays_told_while_learning_goes_on(review, aligner, monkeypatch):
    def train():
        raise MemoryError("out of memory\nand details")

    learned = threading.Event()
    monkeypatch.setattr(review, "learn", learned.set)
    background = Background(review, train)
    background.start()
    background.wait_for_training()
    review.accept(0, "0-0")
    background.notify()
    assert learned.wait(60) and background.is_learning and review.aligner is aligner
    assert background.problem == "training failed, but your links are saved: out of memory"
