"""A guide that has to read the context, since in training it is often not shown the word."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.batch import Words, rows_at
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.counts.paraphrases import Paraphrases
from pyro_embedalign.errors import require
from pyro_embedalign.guides import Guide
from pyro_embedalign.vectors import WordVectors

_LENGTH = 9.0  # of a word's meaning
_SOFTENING = 0.3  # the power of a word's odds in a context, where they weigh it
_PARAPHRASES, _FLATTENING = 32, 0.4  # that a word has, and the power of their weights
_TRANSLATIONS, _COMMONNESS = 0.35, -0.12  # the powers of a translation's links to the word, and to all words
_LINKS_AT_ONCE = 50_000


class _InContext(NamedTuple):
    """Words' own vectors [batch, m, vectors.dim], and their paraphrases, `others` [batch, m, k].

    own_fit [batch, m, 1] and fit [batch, m, k] are how much the context favours each.
    """

    own: Tensor
    own_fit: Tensor
    others: Tensor
    closeness: Tensor
    fit: Tensor


class ContextGuide(Guide):
    """A third of z is a guess that a hidden layer makes from the words around a word. The rest is the word's meaning.

    The layer reads short vectors, of `cue_dim` numbers: one for each neighbour in a window of `width`, and their
    sum over `reach` words to either side. In training a word is hidden with probability `hide`. It then has no
    meaning, so the guess alone must predict it and its translation.

    The meaning of a word that is shown is its own vector, plus `smoothing` times those of the paraphrases that the
    guess favours. It keeps as much of the guess as the guess favours it: at most `context` times the length of its
    meaning. With `spread`, its scale grows with the variance among the word and those paraphrases. Without it, as in
    a model that was stored with no such key, the hidden layer gives the scale.
    """

    can_hide = has_own_vectors = True
    counted = "paraphrases", "closeness"
    paraphrases: Tensor
    closeness: Tensor

    def __init__(
        self,
        vectors: WordVectors,
        dim: int,
        hidden: int = 256,
        cue_dim: int = 48,
        width: int = 7,
        reach: int = 8,
        hide: float = 0.8,
        smoothing: float = 1.0,
        context: float = 1.0,
        spread: bool = False,
    ) -> None:
        require(width > 0 and width % 2 == 1, "guide.width must be odd and positive")
        require(min(hidden, cue_dim, reach) > 0, "guide.hidden, cue_dim and reach must be positive")
        require(0 <= hide < 1, "guide.hide must be at least 0 and below 1")
        require(min(smoothing, context) >= 0, "guide.smoothing and context cannot be negative")
        require(dim > 1, "guide=context needs a dim of 2 or more")
        super().__init__(vectors, dim, hidden)
        self.guess_dim = math.ceil(dim / 3)
        self.meaning_dim = dim - self.guess_dim
        self.width, self.reach, self.hide, self.smoothing, self.context = width, reach, hide, smoothing, context
        self.spread = spread
        words = len(vectors.vocabulary)
        cues = 0.1 * torch.randn(words, cue_dim)
        self.cues = WordVectors(vectors.vocabulary, nn.Embedding.from_pretrained(cues, freeze=False))
        self.reader = nn.Linear(width * cue_dim, hidden)
        self.loc = nn.Linear(hidden, self.guess_dim)
        self.register_buffer("paraphrases", torch.zeros(words + 1, _PARAPHRASES, dtype=torch.int32))
        self.register_buffer("closeness", torch.zeros(words + 1, _PARAPHRASES))  # the last row is for unknown words
        with torch.no_grad():
            self.scale.weight *= 0.1
        nn.init.constant_(self.scale.bias, -2.0)  # z starts close to its mean

    def forward(self, x: Words) -> tuple[Tensor, Tensor]:
        states, guess, shown = self._read(x)
        paraphrases = self._paraphrases_in_context(x, guess)
        scale = F.softplus(self.scale(states))
        if self.spread:
            # The ELBO alone would not widen an ambiguous word, since noise in z never helps to predict a translation.
            spread = (F.softplus(self.scale.bias).square() + self._variance(paraphrases)[..., None]).sqrt()
            scale = torch.cat([scale[:, :1], spread.where(shown[..., None], scale[:, 1:])], 1)
        return self._means(paraphrases, guess, shown), scale

    def in_context(self, x: Words) -> tuple[Tensor, Tensor]:
        return self(x)  # which works on those words alone

    def mean(self, x: Words) -> Tensor:
        _, guess, shown = self._read(x)
        return self._means(self._paraphrases_in_context(x, guess), guess, shown)

    def use_l1_outputs(self, l1_outputs: WordVectors) -> None:
        self.outputs = l1_outputs

    def read_counts(self, counts: LinkCounts) -> None:
        others, weights = Paraphrases(counts).nearest(_PARAPHRASES)
        self.paraphrases[:-1], self.closeness[:-1] = torch.from_numpy(others), torch.from_numpy(weights**_FLATTENING)

    @torch.no_grad()
    def start_from_counts(self, counts: LinkCounts, l1_outputs: WordVectors, l2_outputs: WordVectors) -> None:
        """Each L2 word gets a random direction, and a word starts as the sum of its translations'.

        One pass of training would forget a word's rare translations, and would push its synonyms away.
        """
        x, y, links = map(torch.from_numpy, counts.word_links())
        weights = links**_TRANSLATIONS * (1 + y.bincount(links)[y]) ** _COMMONNESS
        directions = F.normalize(torch.randn(len(l2_outputs.vocabulary), self.meaning_dim), dim=-1)
        sums = torch.zeros(len(self.vectors.vocabulary), self.meaning_dim)
        for part in torch.arange(len(x)).split(_LINKS_AT_ONCE):
            sums.index_add_(0, x[part].long(), weights[part, None].to(sums) * directions[y[part]])
        start = F.normalize(sums, dim=-1)
        self.vectors.rows.weight.copy_(_resized(_LENGTH * start, self.vectors.dim))
        for outputs, vectors in ((l1_outputs, _LENGTH / 2 * start), (l2_outputs, directions)):
            outputs.rows.weight[:, self.guess_dim :] = _resized(vectors, max(0, outputs.dim - self.guess_dim))

    def own_vectors(self) -> Tensor:
        words = self.vectors.vocabulary.words
        ids = torch.arange(len(words), device=self.null.device)
        meanings = self._meaning(self.vectors(ids, words), self.paraphrases[ids], self.closeness[ids])
        return F.pad(meanings, (self.guess_dim, 0))

    def usage(self) -> Tensor:
        """The part of each word's row in the output layer that reads the guess, [words, guess_dim]."""
        return self.outputs.rows.weight.detach()[:, : self.guess_dim]

    def _read(self, x: Words) -> tuple[Tensor, Tensor, Tensor]:
        """The hidden layer's states [batch, 1 + m, hidden], its guesses [batch, m, guess_dim], and what is shown."""
        shown = x.mask if x.hidden is None else x.mask & ~x.hidden
        if self.training:
            shown = shown & (torch.rand(shown.shape, device=shown.device) >= self.hide)
        states = self.head(F.pad(self._surroundings(x).relu(), (0, 0, 1, 0)))
        return states, self.loc(states[:, 1:]), shown

    def _paraphrases_in_context(self, x: Words, guess: Tensor) -> _InContext:
        size = len(self.vectors.vocabulary)
        ids = x.ids.clamp(max=size)
        own_fit = self._fit(guess, ids.clamp(max=size - 1)[..., None]) * (ids < size)[..., None]
        others = self.paraphrases[ids]
        return _InContext(self.look_up(x), own_fit, others, self.closeness[ids], self._fit(guess, others))

    def _means(self, words: _InContext, guess: Tensor, shown: Tensor) -> Tensor:
        """[batch, 1 + m, dim]. A word that is not `shown` has the guess alone."""
        taken = self.context * _LENGTH * words.own_fit.sigmoid() * F.normalize(guess, dim=-1)
        meaning = self._meaning(words.own, words.others, words.closeness * words.fit.softmax(-1))
        means = torch.cat([taken, meaning], -1).where(shown[..., None], F.pad(guess, (0, self.meaning_dim)))
        return torch.cat([_resized(self.null, means.shape[-1]).expand(len(means), 1, -1), means], 1)

    @torch.no_grad()
    def _variance(self, words: _InContext) -> Tensor:
        """[batch, m]: of each number of a meaning, if it were drawn from the word and its paraphrases in context."""
        log_weights = words.closeness.log() / _FLATTENING + words.fit
        own_share, *shares = torch.cat([words.own_fit, log_weights], -1).softmax(-1).split(1, -1)
        mean = own_share * F.normalize(words.own, dim=-1)
        for share, column in zip(shares, words.others.unbind(-1), strict=True):
            row = F.embedding(column, self.vectors.rows.weight).to(mean)
            mean.addcmul_(row, share / row.norm(dim=-1, keepdim=True).clamp(min=1e-12))
        return (1 - mean.square().sum(-1)).clamp(min=0) * _LENGTH**2 / self.meaning_dim

    def _meaning(self, own: Tensor, others: Tensor, weights: Tensor) -> Tensor:
        """[..., meaning_dim], from words' vectors [..., vectors.dim], and their paraphrases and weights [..., k]."""
        rows = self.vectors.rows.weight.detach()
        shares = weights.flatten(0, -2).to(rows)
        pulls = F.embedding_bag(others.flatten(0, -2), rows, mode="sum", per_sample_weights=shares).to(own)
        joined = F.normalize(own, dim=-1) + self.smoothing * F.normalize(pulls.view_as(own), dim=-1)
        return _LENGTH * F.normalize(_resized(joined, self.meaning_dim), dim=-1)

    @torch.no_grad()
    def _fit(self, guess: Tensor, words: Tensor) -> Tensor:
        """How much each `guess` favours its `words` [batch, m, k]: their logits in P(x | z), softened."""
        rows = self.usage()
        read = guess[..., : rows.shape[1]]
        logits = [torch.linalg.vecdot(F.embedding(column, rows).to(read), read) for column in words.unbind(-1)]
        return _SOFTENING * torch.stack(logits, -1)

    def _surroundings(self, x: Words) -> Tensor:
        """The hidden layer's input, [batch, m, hidden]. A word is no part of its own."""
        sentence, half, reach = x.whole or x, self.width // 2, self.reach
        places = torch.arange(x.ids.shape[1], device=x.ids.device).expand_as(x.ids) if x.places is None else x.places
        cues = self._vectors_of(sentence, self.cues) * sentence.mask[..., None]

        window = places[..., None] + torch.arange(self.width, device=places.device)
        near = rows_at(F.pad(cues, (0, 0, half, half)), window.flatten(1)).unflatten(1, window.shape[1:])
        before, _, after = near.split([half, 1, half], 2)
        distances = (torch.arange(cues.shape[1], device=places.device) - places[..., None]).abs()
        around = ((distances > 0) & (distances <= reach)).to(cues) @ cues / reach**0.5
        return self.reader(torch.cat([before, after, around[:, :, None]], 2).flatten(2))


def _resized(vectors: Tensor, size: int) -> Tensor:
    """Cut short, or filled up with zeros."""
    return F.pad(vectors, (0, size - vectors.shape[-1]))
