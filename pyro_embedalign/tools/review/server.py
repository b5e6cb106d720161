"""Serves a `Review` to the page in static/, for the user who started it and no one else. Pairs count from 0."""

import gc
import hashlib
import importlib
import mimetypes
import os
import secrets
import socket
import sys
from collections.abc import Callable
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import waitress
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from pyro_embedalign.errors import InputError, first_line, require
from pyro_embedalign.hints.known_links import as_gold
from pyro_embedalign.links.files import Gold
from pyro_embedalign.links.page import STYLE, direction
from pyro_embedalign.tools.review.background import Background
from pyro_embedalign.tools.review.edits_file import parse_edits
from pyro_embedalign.tools.review.gold_file import Conflict
from pyro_embedalign.tools.review.session import Draft, Review

Json = dict[str, Any]

_MAX_REQUEST_BYTES = 2**22
_RECENT_PAIRS = 20  # how many pairs' numbers of corrections the page shows
_SHOWN_TRANSLATIONS = 12  # of a word that is searched for
_SWITCH_SECONDS = 0.0001  # while another thread learns, a request waits this long each time it needs the GIL
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse for modules


def listen(port: int) -> socket.socket:
    require(0 <= port < 2**16, "--port must be from 0 to 65535")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port} ({error.strerror}); --port 0 picks a free one") from None


def serve(background: Background, listener: socket.socket, announce: Callable[[str], None]) -> None:
    """Gives the page's address to `announce`, and answers until it is interrupted."""
    app, port = create_app(background), listener.getsockname()[1]
    token = guard(app, port)
    server = waitress.create_server(app, sockets=[listener], threads=8, max_request_body_size=_MAX_REQUEST_BYTES)
    _keep_pauses_short()
    announce(f"http://127.0.0.1:{port}/?token={token}")
    background.start()
    server.run()


def _keep_pauses_short() -> None:
    """Prevents the pauses of tenths of a second that importing torch, garbage collection and the GIL would cause."""
    importlib.import_module("torch")  # learning needs it, even with --counts-only
    gc.freeze()  # keeps torch's and numba's many objects out of full collections
    sys.setswitchinterval(_SWITCH_SECONDS)


def guard(app: Flask, port: int) -> str:
    """Answers 403 to other users of the machine and to other sites. Returns the token that opens `app`."""
    token = secrets.token_urlsafe(24)
    cookie = f"embedalign-review-{port}"  # browsers share a host's cookies among its ports
    hosts = [name + ("" if port == 80 else f":{port}") for name in ("127.0.0.1", "localhost")]

    def is_token(given: str) -> bool:
        return secrets.compare_digest(given.encode(), token.encode())

    @app.before_request
    def check() -> None:
        host = request.headers.get("Host")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "this page answers only at the address that embedalign review printed")
        if not (is_token(request.args.get("token", "")) or is_token(request.cookies.get(cookie, ""))):
            abort(403, "open the address that embedalign review printed, with its token")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_SECURITY_HEADERS)
        if response.status_code != 403 and is_token(request.args.get("token", "")):
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        return response

    return token


def create_app(background: Background) -> Flask:
    app, review = Flask(__name__), background.review

    def answer(index: int | None) -> Json:
        pair = None if index is None else _draft_json(review.draft(index)) | {"edits": _latest_edits(review, index)}
        return {"pair": pair, "status": _status_json(review, background)}

    def change(index: int, save: Callable[[], None]) -> tuple[Json, int]:
        try:
            save()
        except Conflict as error:
            return answer(index) | {"error": str(error)}, 409
        found = answer(index)
        background.notify()
        return found, 200

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/grid.css")
    def grid_style() -> Response:
        return Response(STYLE, mimetype="text/css")

    @app.get("/api/status")
    def status() -> Json:
        return _status_json(review, background)

    @app.post("/api/next")
    def next_pair() -> Json:
        order, word, skip = _field("order", str, "teach"), _field("word", str, ""), _field("skip", list, [])
        require(all(isinstance(k, int) for k in skip), "skip must be a list of numbers")
        found = answer(review.next(order, word=word, after=_field("after", int, None), skip=skip))
        usage = review.usage(word) if order == "search" else None
        summary = usage and {"pairs": len(usage.pairs), "translations": usage.translations[:_SHOWN_TRANSLATIONS]}
        return found | {"word": summary}

    @app.get("/api/pairs/<int:index>")
    def pair(index: int) -> Json:
        return answer(index)

    @app.put("/api/pairs/<int:index>")
    def accept(index: int) -> tuple[Json, int]:
        sure, possible = (as_gold(_field(name, list, []), name).sure for name in ("sure", "possible"))
        links = Gold(sure, sure | possible)
        saved, corrections = _field("saved", str, None), _field("corrections", int, 0)
        return change(index, lambda: review.accept(index, links, replaces=saved, corrections=corrections))

    @app.delete("/api/pairs/<int:index>")
    def withdraw(index: int) -> tuple[Json, int]:
        return change(index, lambda: review.withdraw(index, replaces=_field("saved", str, None)))

    @app.put("/api/edits")
    def keep_edits() -> Json:
        if _field("source", str, "") != _source(review):
            abort(409, "the program now has another review open; start this one again, and open its address")
        edits, earlier = parse_edits(_field("edits", dict, {}), review.text), _field("replaces", dict, None)
        review.keep_edits(edits, earlier and (earlier.get("id"), earlier.get("revision")))
        return answer(None)

    @app.get("/links")
    def links() -> Response:
        background.wait_for_training()
        lines = (line + "\n" for line in review.lines())
        return Response(lines, mimetype="text/plain", headers={"Content-Disposition": "attachment; filename=links.txt"})

    @app.post("/api/model")
    def save_model() -> Json:
        name = _field("folder", str, "").strip()
        require(bool(name) and name.isprintable(), "name a new folder for the model")
        folder = Path(name).expanduser().resolve()
        background.wait_for_training()
        review.save(folder)
        return {"folder": str(folder)}

    @app.errorhandler(Exception)
    def report_error(error: Exception) -> tuple[Json, int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        if not isinstance(error, InputError | OSError):
            app.logger.error("a request failed", exc_info=error)
        return {"error": first_line(error)}, 400 if isinstance(error, InputError) else 500

    return app


def _field(name: str, kind: type, default: Any) -> Any:
    """A field of the request's JSON object, checked to be of type `kind`."""
    if not isinstance(body := request.get_json(), dict):
        abort(400, "expected a JSON object")
    value = body.get(name)
    require(value is None or isinstance(value, kind), f"{name} must be a {kind.__name__}")
    return default if value is None else value


def _draft_json(draft: Draft) -> Json:
    return {
        "index": draft.index,
        "l1": draft.l1,
        "l2": draft.l2,
        "directions": [direction(draft.l1), direction(draft.l2)],
        "sure": sorted(draft.links.sure),
        "possible": sorted(draft.links.possible - draft.links.sure),
        "probabilities": [(i, j, round(p, 3)) for (i, j), p in draft.probabilities.items()],
        "saved": draft.saved,
        "corrections": draft.corrections,
    }


def _latest_edits(review: Review, index: int) -> Json | None:
    """If two tabs left edits to a pair, the older ones come up once the newer are accepted or undone."""
    versions = [edits for edits in review.pending_edits if edits.line == index + 1]
    return asdict(versions[-1]) if versions else None


def _source(review: Review) -> str:
    """Names the gold file and its text, since a tab may outlive this review and meet another."""
    return hashlib.sha256(os.fsencode(review.file.path) + review.file.notes.fingerprint.encode()).hexdigest()[:16]


def _status_json(review: Review, background: Background) -> Json:
    recent = [(line - 1, corrections) for line, corrections in review.file.notes.recent if line - 1 in review.reviewed]
    folders = (f"{review.file.name}.model{k if k > 1 else ''}" for k in count(1))
    return {
        "total": len(review.survey.order),
        "done": len(review.reviewed),
        "recent": [corrections for _, corrections in recent[-_RECENT_PAIRS:]],
        "history": [index for index, _ in recent],
        "training": background.is_training,
        "learning": background.is_learning,
        "learned": len(review.learned),
        "surveyed": review.survey.done,
        "problem": background.problem,
        "gold": review.file.name,
        "source": _source(review),
        "edited": list(dict.fromkeys(edits.line - 1 for edits in reversed(review.pending_edits))),  # latest first
        "folder": next(name for name in folders if not Path(name).exists()) if review.can_save else None,
    }
