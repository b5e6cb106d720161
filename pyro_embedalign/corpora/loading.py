"""The corpus that a `data` config names, with its gold links."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from platformdirs import user_cache_path

from pyro_embedalign.config.schema import DataConfig, GoldConfig, TextConfig
from pyro_embedalign.corpora.download import can_download, download
from pyro_embedalign.errors import require
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.two_files import line_pairs
from pyro_embedalign.links.end_marks import without_end_marks
from pyro_embedalign.links.files import Gold, check_fits, read_links
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.tokenizers import Pair, Tokenization


@dataclass(frozen=True)
class GoldSet:
    bitext: Bitext
    links: list[Gold]
    language: str | None = None  # one of `data.others`


@dataclass(frozen=True)
class Corpus:
    train: Bitext
    gold: dict[str, GoldSet]  # "dev" and "test", and as "test_de" for other languages, where the corpus has them


def load_corpus(config: DataConfig) -> Corpus:
    if config.name == "sample":
        has_gold = config.dev != GoldConfig() or config.test != GoldConfig()
        own_files = config.l1 or config.l2 or config.also or config.others or has_gold
        require(not own_files, "data=sample reads no files; add data=files to train on your own")
        return _sample(config.limit or 2000)
    require(bool(config.l1 and config.l2), "data=files needs both data.l1=PATH and data.l2=PATH")
    first = TextConfig(str(config.l1), str(config.l2), config.tokenize, config.raw)
    texts = [_pairs(config, text) for text in (first, *config.also)]
    splits = {"dev": config.dev, "test": config.test}
    gold = {
        name: _gold_set(config, name, split) for name, split in splits.items() if split.l1 or split.l2 or split.links
    }
    for other in config.others:
        if other.test != GoldConfig():
            gold[f"test_{other.language}"] = replace(
                _gold_set(config, "others.test", other.test), language=other.language
            )
    bitext = Bitext.from_pairs(chain(*texts), (str(config.l1), str(config.l2)))
    return Corpus(with_other_languages(config, bitext), gold)


def with_other_languages(config: DataConfig, first: Bitext) -> Bitext:
    """Adds `config.others`. A separate bitext adds L1 sentences after the first's. Multi-way text adds none."""
    if not config.others:
        return first
    l1, starts, sides = [first.l1], {}, {}
    for other in config.others:
        text = TextConfig(other.l1 or str(config.l1), other.l2, other.tokenize, other.raw)
        languages = [config.languages[0], other.language]
        bitext = Bitext.from_pairs(_pairs(replace(config, languages=languages), text), (text.l1, text.l2))
        starts[other.language], sides[other.language] = sum(map(len, l1)) if other.l1 else 0, bitext.l2
        l1 += [bitext.l1] if other.l1 else []
    joined = Sentences.from_tokens(part.written(k) for part in l1 for k in range(len(part)))
    others = {language: side.placed(starts[language], len(joined)) for language, side in sides.items()}
    return Bitext(joined, first.l2.placed(0, len(joined)), others)


def _pairs(config: DataConfig, text: TextConfig) -> Iterable[Pair]:
    """Finds the files at once, and reads them later."""
    pairs = islice(_read_sides(locate(config, text.l1), locate(config, text.l2), config.encoding), config.limit)
    tokenization = Tokenization.choose(
        raw=text.raw, tokenize=text.tokenize and not text.raw, languages=config.languages
    )
    return tokenization(pairs)


def _read_sides(l1: Path, l2: Path, encoding: str) -> Iterable[Pair]:
    return line_pairs(Source(l1, encoding), Source(l2, encoding))


def locate(config: DataConfig, name: str) -> Path:
    """Users' own files are where they say. Others are under the data root, or else in the cache."""
    if config.name == "files":
        return Path(name).expanduser()
    cache = user_cache_path("pyro-embedalign")
    roots = [Path(config.root).expanduser(), cache] if config.root else [cache]
    for root in roots:
        if (root / name).exists():
            return root / name
    require(
        can_download(name),
        f"{roots[0] / name} is missing and has no download. Set EMBEDALIGN_DATA to a folder that holds {name}, or "
        "use data=files data.l1=PATH data.l2=PATH, data=europarl_ende or data=sample",
    )
    download(name, cache, config.mirror)
    return cache / name


def _gold_set(config: DataConfig, name: str, split: GoldConfig) -> GoldSet:
    """Never tokenised, since the links index the tokens that are there."""
    require(bool(split.l1 and split.l2 and split.links), f"data.{name} needs all of l1, l2 and links")
    l1, l2, links = (locate(config, str(file)) for file in (split.l1, split.l2, split.links))
    bitext = Bitext.from_pairs(_read_sides(l1, l2, config.encoding), (str(l1), str(l2)))
    gold = read_links(links, split.flip, split.one_based, count=len(bitext))
    gold = list(without_end_marks(gold, bitext.l1.lengths, bitext.l2.lengths))
    check_fits(gold, bitext.l1.lengths.tolist(), bitext.l2.lengths.tolist(), str(links))
    return GoldSet(bitext, gold)


def _sample(size: int) -> Corpus:
    def gold_set(count: int, seed: int) -> GoldSet:
        pairs = sample.generate(count, seed)
        return GoldSet(Bitext.from_pairs((p.l1, p.l2) for p in pairs), [Gold(p.links, p.links) for p in pairs])

    return Corpus(gold_set(size, seed=0).bitext, {"dev": gold_set(100, seed=1), "test": gold_set(200, seed=2)})
