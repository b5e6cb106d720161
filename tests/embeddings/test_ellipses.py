import re
from xml.etree import ElementTree

import numpy as np
import pytest

from pyro_embedalign import Embedding
from pyro_embedalign.embeddings.ellipses import Ellipses, picture, principal_plane

MEAN, SCALE = np.array([[1.0, -2, 0.5, 3]]), np.array([[3.0, 0.2, 1, 0.5]])
PLANE = np.linalg.qr(np.random.default_rng(1).normal(size=(4, 2)))[0]


def drawn(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


def samples():
    return np.random.default_rng(0).normal(MEAN, SCALE, (40_000, 4)) @ PLANE


def in_radii(points, centre, radii, angle):
    axes = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return (points - centre) @ axes / radii


def test_an_ellipse_is_one_deviation_of_the_projected_samples_and_holds_39_percent():
    found = Ellipses.of(MEAN, SCALE, PLANE)
    white = in_radii(samples(), found.centres[0], found.radii[0], found.angles[0])
    assert found.radii[0, 0] > 2 * found.radii[0, 1]
    np.testing.assert_allclose(np.cov(white.T), np.eye(2), atol=0.03)
    assert (np.hypot(*white.T) < 1).mean() == pytest.approx(0.39, abs=0.01)
    np.testing.assert_allclose(found.bounds()[1], samples().mean(0) + samples().std(0), atol=0.03)


def test_the_drawn_ellipse_fits_the_drawn_samples():
    points = np.vstack([MEAN @ PLANE, samples()[:1000]])
    one = Ellipses.of(MEAN, SCALE, PLANE)
    both = Ellipses(points, np.pad(one.radii, [(0, 1000), (0, 0)]), np.pad(one.angles, (0, 1000)))
    svg = picture(both, np.zeros(1001, int), [""] * 1001, [], "")
    (shape,) = drawn(svg, "ellipse")
    x, y, turn = map(float, re.findall(r"-?[\d.]+", shape.get("transform")))
    dots = np.array([[float(dot.get("cx")), float(dot.get("cy"))] for dot in drawn(svg, "circle")])
    white = in_radii(dots, [x, y], [float(shape.get("rx")), float(shape.get("ry"))], np.radians(turn))
    np.testing.assert_allclose(np.cov(white.T), np.eye(2), atol=0.15)


def test_the_plane_shows_the_groups_before_the_wider_spread_within_them():
    mean = np.array([[x, y, z] for x in (-1.0, 1) for y in (-5, 5) for z in (-9, 9)])
    np.testing.assert_allclose(abs(principal_plane(mean)), [[0, 0], [0, 1], [1, 0]], atol=1e-9)
    np.testing.assert_allclose(abs(principal_plane(mean, np.arange(8) // 4)), [[1, 0], [0, 0], [0, 1]], atol=1e-9)


@pytest.mark.parametrize("dim, scale, shapes", [(3, 0.5, 3), (1, 0.5, 3), (3, 0.0, 0)])
def test_an_embedding_draws_and_labels_each_token(dim, scale, shapes):
    mean = np.random.default_rng(0).normal(size=(3, dim))
    svg = Embedding(["<script>", "a&b", "\x01"], mean, np.full_like(mean, scale))._repr_svg_()
    assert [label.text for label in drawn(svg, "text")[:-1]] == ["<script>", "a&b", "\ufffd"]
    assert (len(drawn(svg, "ellipse")), len(drawn(svg, "circle"))) == (shapes, 3)


def test_labels_of_one_point_do_not_cover_each_other():
    svg = Embedding(["the"] * 4, np.ones((4, 3)), np.zeros((4, 3)))._repr_svg_()
    assert np.diff(sorted(float(label.get("y")) for label in drawn(svg, "text"))).min() >= 14


def test_an_empty_sentence_has_no_picture():
    assert Embedding([], np.zeros((0, 3)), np.zeros((0, 3)))._repr_svg_() is None
