"""Keeps the page to the person who started it: other users of the machine and other sites get 403."""

import secrets

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask, port: int) -> str:
    """Returns the token that opens `app`."""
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
    def finish(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if response.status_code != 403 and is_token(request.args.get("token", "")):
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        return response

    return token
