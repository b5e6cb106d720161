import pytest

from pyro_embedalign.tools.review.background import Background
from pyro_embedalign.tools.review.server import create_app, guard

HOME = "http://127.0.0.1:8000"


@pytest.fixture
def app(review):
    return create_app(Background(review))


@pytest.fixture
def token(app):
    return guard(app, 8000)


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=é"])
def test_every_route_needs_the_token(app, token, review, query):
    client, urls = app.test_client(), app.url_map.bind("")
    values = {"index": 0, "filename": "main.js"}
    requests = [
        (method, urls.build(rule.endpoint, {name: values[name] for name in rule.arguments}))
        for rule in app.url_map.iter_rules()
        for method in rule.methods
    ]
    assert {("GET", "/"), ("GET", "/static/main.js"), ("PUT", "/api/pairs/0")} < set(requests)
    for method, path in [*requests, ("GET", "/nothing")]:
        response = client.open(path + query, HOME, method=method, json={})
        assert response.status_code == 403 and "Set-Cookie" not in response.headers, (method, path)
    assert not review.reviewed


def test_the_token_leaves_a_cookie_that_scripts_and_other_sites_cannot_use(app, token):
    client = app.test_client()
    cookie = client.get(f"/api/status?token={token}", HOME).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
    with client.get("/", HOME) as page:
        assert page.status_code == 200 and "default-src 'self'" in page.headers["Content-Security-Policy"]
    client.set_cookie("embedalign-review-8000", "wrong", domain="127.0.0.1")
    assert client.get("/", HOME).status_code == 403


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Origin": HOME}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "other.invalid:8000"}, 403),
        ({"Host": "other.invalid:8000", "Origin": "http://other.invalid:8000"}, 403),
        ({"Host": "127.0.0.1:8001"}, 403),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_the_token_is_not_enough_from_another_host_or_origin(app, token, review, headers, status):
    response = app.test_client().put(f"/api/pairs/0?token={token}", HOME, json={}, headers=headers)
    assert response.status_code == status and bool(review.reviewed) == (status == 200)


@pytest.mark.parametrize("path", ["/static/../server.py", "/static/%2e%2e/server.py", "/gold"])
def test_no_file_but_the_pages_own_is_served(app, token, path):
    assert app.test_client().get(f"{path}?token={token}", HOME).status_code == 404


@pytest.mark.parametrize("body", [[], {"sure": "0-0"}, {"sure": [[0]]}, {"sure": [[0, -1]]}, {"saved": 1}])
def test_a_malformed_request_is_told_so_and_saves_nothing(app, token, review, body):
    response = app.test_client().put(f"/api/pairs/0?token={token}", HOME, json=body)
    assert response.status_code == 400 and response.json["error"] and not review.reviewed
