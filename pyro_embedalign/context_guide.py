"""A guide that has to read the context, since in training it is often not shown the word."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.batch import Words, rows_at
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.counts.paraphrases import Paraphrases
from pyro_embedalign.errors import require
from pyro_embedalign.guides import Guide
from pyro_embedalign.vectors import WordVectors

_LENGTH = 9.0  # of the vectors that words start with
_LINKS_AT_ONCE = 50_000
_PARAPHRASES, _FLATTENING = 60, 0.4  # that pull a word, and the power of their weights
_COMMON = 20_000  # words, whose mean is no part of a pull


class ContextGuide(Guide):
    """The posterior mean is the word's vector, plus a shift that a hidden layer makes of the words around it.

    That layer reads short vectors, of `cue_dim` numbers: one for each neighbour in a window of `width`, and their
    sum over `reach` words to either side. In training a word is hidden with probability `hide`, and the shift alone
    must then predict it and its translation.

    `smoothing` is the weight of a word's paraphrases in its first vector, which trains at `word_rate` of the rate.
    """

    can_hide = has_own_vectors = True

    def __init__(
        self,
        vectors: WordVectors,
        dim: int,
        hidden: int = 192,
        cue_dim: int = 48,
        width: int = 5,
        reach: int = 8,
        hide: float = 0.4,
        smoothing: float = 1.5,
        word_rate: float = 1.0,
    ) -> None:
        require(width > 0 and width % 2 == 1, "guide.width must be odd and positive")
        require(min(hidden, cue_dim, reach) > 0, "guide.hidden, cue_dim and reach must be positive")
        require(0 <= hide < 1, "guide.hide must be at least 0 and below 1")
        require(smoothing >= 0 and word_rate > 0, "guide.smoothing cannot be negative, and word_rate must be positive")
        super().__init__(vectors, dim, hidden)
        self.width, self.reach, self.hide, self.smoothing = width, reach, hide, smoothing
        self.row_lr_scales = {"vectors": word_rate}
        cues = 0.1 * torch.randn(len(vectors.vocabulary), cue_dim)
        self.cues = WordVectors(vectors.vocabulary, nn.Embedding.from_pretrained(cues, freeze=False))
        self.reader = nn.Linear(width * cue_dim, hidden)
        self.word = nn.Identity() if vectors.dim == dim else nn.Linear(vectors.dim, dim, bias=False)
        with torch.no_grad():
            for parameter in (*self.loc.parameters(), self.scale.weight):
                parameter *= 0.1  # z starts close to the word's vector
        nn.init.constant_(self.scale.bias, -2.0)

    def forward(self, x: Words) -> tuple[Tensor, Tensor]:
        loc, states = self._read(x)
        return loc, F.softplus(self.scale(states))

    def in_context(self, x: Words) -> tuple[Tensor, Tensor]:
        return self(x)  # which works on those words alone

    def mean(self, x: Words) -> Tensor:
        return self._read(x)[0]

    @torch.no_grad()
    def start_from_counts(self, counts: LinkCounts, l1_outputs: WordVectors, l2_outputs: WordVectors) -> None:
        """Each L2 word gets a random direction. A word starts as the sum of its translations' and paraphrases'.

        One pass of training would forget a word's rare translations, and would push its synonyms away.
        """
        if self.vectors.dim != l2_outputs.dim:
            return
        x, y, links = map(torch.from_numpy, counts.word_links())
        directions = F.normalize(l2_outputs.rows.weight.cpu(), dim=-1)  # they are random still
        sums = directions.new_zeros(self.vectors.rows.weight.shape)
        for part in torch.arange(len(x)).split(_LINKS_AT_ONCE):
            sums.index_add_(0, x[part].long(), links[part, None].log1p().to(sums) * directions[y[part]])
        own = F.normalize(sums, dim=-1)

        centred, pulls = F.normalize(own - own[:_COMMON].mean(0), dim=-1), torch.zeros_like(own)
        for word, others, weights in Paraphrases(counts).nearest(_PARAPHRASES):
            pulls[word] = torch.from_numpy(weights**_FLATTENING).to(own) @ centred[others]
        start = F.normalize(own + self.smoothing * F.normalize(pulls, dim=-1), dim=-1)
        self.vectors.rows.weight.copy_(_LENGTH * start)
        l1_outputs.rows.weight.copy_(_LENGTH / 2 * start)
        l2_outputs.rows.weight.copy_(directions)

    def own_vectors(self) -> Tensor:
        words = self.vectors.vocabulary.words
        return self.word(self.vectors(torch.arange(len(words), device=self.null.device), words))

    def _read(self, x: Words) -> tuple[Tensor, Tensor]:
        """The means [batch, 1 + m, dim], and the hidden layer's states [batch, 1 + m, hidden]."""
        shown = x.mask if x.hidden is None else x.mask & ~x.hidden
        if self.training:
            shown = shown & (torch.rand(shown.shape, device=shown.device) >= self.hide)
        states = self.head(F.pad(self._surroundings(x).relu(), (0, 0, 1, 0)))
        words = torch.cat([self.null.expand(len(x.ids), 1, -1), self.look_up(x) * shown[..., None]], 1)
        return self.word(words) + self.loc(states), states

    def _surroundings(self, x: Words) -> Tensor:
        """The hidden layer's input, [batch, m, hidden]. A word is no part of its own."""
        sentence, half, reach = x.whole or x, self.width // 2, self.reach
        places = torch.arange(x.ids.shape[1], device=x.ids.device).expand_as(x.ids) if x.places is None else x.places
        cues = self._vectors_of(sentence, self.cues) * sentence.mask[..., None]

        window = places[..., None] + torch.arange(self.width, device=places.device)
        near = rows_at(F.pad(cues, (0, 0, half, half)), window.flatten(1)).unflatten(1, window.shape[1:])
        before, _, after = near.split([half, 1, half], 2)
        distance = (places[..., None] - torch.arange(cues.shape[1], device=places.device)).abs()
        around = ((distance > 0) & (distance <= reach)).to(cues) @ cues / reach**0.5
        return self.reader(torch.cat([before, after, around[:, :, None]], 2).flatten(2))
