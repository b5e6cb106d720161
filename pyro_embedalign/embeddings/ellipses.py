"""Projecting diagonal Gaussians onto a plane, and drawing them as ellipses in SVG. It needs no torch."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

# Okabe and Ito's colour-blind palette, with purple and grey in place of its yellow and black.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8b5cf6", "#888888")
ELLIPSE_CAPTION = (
    "An ellipse is one standard deviation from its mean, and holds 39% of the Gaussian's mass in this plane."
)

_WIDTH, _HEIGHT, _MARGIN = 640, 480, 36  # pixels
_FONT, _LABEL_CHARACTERS = 14, 24
_INK, _PAPER = "var(--ink, #111)", "var(--paper, #fff)"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Ellipses:
    """centres, radii: [n, 2], with the longer radius first. angles: [n], of that radius, in radians anticlockwise."""

    centres: np.ndarray
    radii: np.ndarray
    angles: np.ndarray

    @classmethod
    def of(cls, mean: np.ndarray, scale: np.ndarray, plane: np.ndarray) -> "Ellipses":
        """The contours at one standard deviation of the Gaussians [n, dim], projected onto `plane` [dim, 2]."""
        covariances = np.einsum("di,nd,dj->nij", plane, scale.astype(float) ** 2, plane)
        variances, axes = np.linalg.eigh(covariances)  # in rising order
        return cls(mean @ plane, variances[:, ::-1].clip(0) ** 0.5, np.arctan2(axes[:, 1, 1], axes[:, 0, 1]))

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The lower left and upper right corners of the bounding box of all the ellipses."""
        cos, sin = np.cos(self.angles), np.sin(self.angles)
        long, short = self.radii.T
        reach = np.stack([np.hypot(long * cos, short * sin), np.hypot(long * sin, short * cos)], 1)
        return (self.centres - reach).min(0), (self.centres + reach).max(0)


def principal_plane(mean: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """The first two principal axes [dim, 2] of the means [n, dim].

    With `groups` [n], they are the axes of the groups' centres, and the means only settle what those leave open.
    """
    centred = mean.astype(float) - mean.mean(0, dtype=float)
    scatter = centred.T @ centred
    if groups is not None:
        sizes = np.bincount(groups)
        sums = np.eye(len(sizes))[groups].T @ centred
        scatter = (sums.T / sizes) @ sums + 1e-6 * scatter
    axes = np.linalg.eigh(scatter)[1][:, ::-1][:, :2]
    return np.pad(axes, [(0, 0), (0, 2 - axes.shape[1])])  # a model may have one dimension


def sentence_picture(tokens: Sequence[str], mean: np.ndarray, scale: np.ndarray) -> str:
    """A labelled ellipse for each token. mean, scale: [tokens, dim]."""
    ellipses = Ellipses.of(mean, scale, principal_plane(mean))
    labels = list(zip(tokens, ellipses.centres, strict=True))
    return picture(
        ellipses, np.arange(len(tokens)), tokens, labels, ELLIPSE_CAPTION if scale.any() else "Each token's vector."
    )


def picture(
    ellipses: Ellipses,
    groups: np.ndarray,
    titles: Sequence[str],
    labels: Sequence[tuple[str, np.ndarray]],
    description: str,
) -> str:
    """The SVG. Each ellipse has its group's colour and a title to hover over. A label is a text and a point [2]."""
    low, high = ellipses.bounds()
    size = np.array([_WIDTH, _HEIGHT])
    # Both axes have the same scale, to keep shapes true. The floor keeps rounding errors from filling the picture.
    zoom = ((size - 2 * _MARGIN) / np.maximum(high - low, 1e-2)).min()

    def pixels(point: np.ndarray) -> np.ndarray:
        return size / 2 + (point - (low + high) / 2) * [zoom, -zoom]

    # Many translucent fills add up to false colours, so crowded pictures have only outlines. Duplicates are drawn once.
    crowding = len(groups) / len(set(groups.tolist()))
    shapes, dots = [], []
    for k, title in enumerate(titles):
        (x, y), (long, short) = pixels(ellipses.centres[k]), zoom * ellipses.radii[k]
        colour, turn = COLOURS[groups[k] % len(COLOURS)], -np.degrees(ellipses.angles[k])
        if long:
            place = f'transform="translate({x:.1f} {y:.1f}) rotate({turn:.1f})"'
            shapes.append(f'<ellipse rx="{long:.1f}" ry="{short:.1f}" {place} fill="{colour}" stroke="{colour}"/>')
        tooltip = f"<title>{escape_text(title)}</title>"
        dots.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}">{tooltip}</circle>')
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
        f' role="img" font-family="system-ui, sans-serif" font-size="{_FONT}">'
        f"<desc>{escape_text(description)}</desc>",
        f'<rect width="100%" height="100%" style="fill:{_PAPER}"/>',
        f'<g fill-opacity="{0.15 if crowding < 3 else 0}" stroke-opacity="{max(crowding**-0.25, 0.2):.2f}">',
        *dict.fromkeys(shapes),
        "</g>",
        *dots,
        f'<g style="fill:{_INK};stroke:{_PAPER}" stroke-width="3" paint-order="stroke" pointer-events="none">',
        *_draw_labels([(text, pixels(point)) for text, point in labels]),
        _scale_bar(zoom),
        "</g></svg>",
    ]
    return "\n".join(parts)


def escape_text(text: str) -> str:
    """Escapes text for HTML and XML. Control characters, which XML cannot hold, become U+FFFD."""
    return escape(_NOT_XML.sub("\ufffd", text))


def _draw_labels(labels: Sequence[tuple[str, np.ndarray]]) -> Iterator[str]:
    """Yields each label's SVG. It goes above its point, or else in the nearest free row with a line to the point."""
    line = _FONT + 3
    rows = line * (np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5]) - 0.5) + _FONT / 3
    rows[rows < 0] -= 2
    taken = np.zeros((0, 3))  # x, y and half the width
    for text, (point_x, point_y) in labels:
        text = text if len(text) <= _LABEL_CHARACTERS else text[: _LABEL_CHARACTERS - 1] + "…"
        half = sum(0.5 if unicodedata.east_asian_width(c) in "WF" else 0.3 for c in text) * _FONT + 2
        x, ys = np.clip(point_x, half, _WIDTH - half), (point_y + rows).clip(line, _HEIGHT - 4)
        neighbour_ys = taken[abs(taken[:, 0] - x) < taken[:, 2] + half, 1]  # of labels that overlap this one in x
        collisions = (abs(ys[:, None] - neighbour_ys) < _FONT).sum(1)
        y = ys[collisions.argmin()]
        taken = np.vstack([taken, [x, y, half]])
        if abs(y - point_y) > 1.2 * line:
            end = y + 2 if y < point_y else y - _FONT
            yield f'<path d="M{point_x:.1f} {point_y:.1f}L{x:.1f} {end:.1f}" style="stroke:{_INK}" stroke-width=".4"/>'
        yield f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="middle">{escape_text(text)}</text>'


def _scale_bar(zoom: float) -> str:
    """A scale bar of 40 to 100 pixels, whose length is a round number in the units of z."""
    power = 10 ** np.floor(np.log10(100 / zoom))
    length = max(step * power for step in (1, 2, 5) if step == 1 or step * power * zoom <= 100)
    return (
        f'<path d="M10 {_HEIGHT - 12}h{length * zoom:.1f}" style="stroke:{_INK}" stroke-width="1"/>'
        f'<text x="{15 + length * zoom:.1f}" y="{_HEIGHT - 8}" font-size="11">{length:g}</text>'
    )
