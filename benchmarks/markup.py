"""Tags in place and sound lines, of `embedalign project --format markup`: `python -m benchmarks.markup [SET ...]`.

Needs EMBEDALIGN_DATA, the `bench` extra, and for Japanese, Debian's libreoffice-help-en-us and libreoffice-help-ja.
Every system's links go through the same rule, by `--links`.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.markup_sets import SETS, load
from pyro_embedalign.links.files import format_links, read_links
from pyro_embedalign.links.symmetrize import SYMMETRIZERS
from pyro_embedalign.text.tokenizers import Tokenization
from pyro_embedalign.tools.markup.projection import WEAKEST_LINK, strip_markup

SYSTEMS = {"eflomal": [], "default": [], "encoder": ["--encoder"]}
TAG = re.compile(r"(</?[A-Za-z][^<>]*>)")  # the measure's own, so that it does not trust the product's


def tag_places(line: str) -> tuple[Counter, bool]:
    """Each tag with the length of the text before it, spaces aside, and whether they nest."""
    places, stack, nests, length = Counter(), [], True, 0
    for k, part in enumerate(TAG.split(line)):
        if k % 2 == 0:
            length += sum(not character.isspace() for character in part)
        elif part.startswith("</"):  # it is known by the tag that it closes
            opening = stack.pop() if stack else "<>"
            nests = nests and opening[1:-1].split()[:1] == part[2:-1].split()
            places["end", opening, length] += 1
        else:
            stack += [] if part.endswith("/>") else [part]
            places["start", part, length] += 1
    return places, nests and not stack


def score(gold: list[list[str]], lines: list[str]) -> tuple[float, float]:
    """The percentages of tags in place, and of lines with their text untouched and the source's tags, nested."""
    right = wanted = sound = 0
    for (l1, l2), line in zip(gold, lines, strict=True):
        expected, (found, nests) = tag_places(l2)[0], tag_places(line)
        right += (expected & found).total()
        wanted += expected.total()
        has_tags = Counter(TAG.findall(line)) == Counter(TAG.findall(l1))
        sound += has_tags and (nests or not tag_places(l1)[1]) and TAG.sub("", line) == TAG.sub("", l2)
    return 100 * right / wanted, 100 * sound / len(gold)


def write(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def run(module: str, *arguments: object) -> list[str]:
    output = subprocess.run([sys.executable, "-m", module, *map(str, arguments)], stdout=subprocess.PIPE, check=True)
    return output.stdout.decode().split("\n")[:-1]


def links_of(system: str, sides: list[list[str]], folder: Path, flags: list[str]) -> list[str]:
    """Ours are those that `project` makes for itself. eflomal gets the same tokens, in lower case."""
    plain = [[strip_markup(line) for line in side] for side in sides]
    if system != "eflomal":
        l1, l2 = write(folder / "x", plain[0]), write(folder / "y", plain[1])
        choice = "--raw", "--scores", "--threshold", WEAKEST_LINK, *flags, *SYSTEMS[system]
        return run("pyro_embedalign.cli", "align", "-q", "-s", l1, "-t", l2, *choice)
    cut = Tokenization("raw").l1
    tokens = [[" ".join(re.sub(r"\s", "_", token.lower()) for token in cut(line)) for line in side] for side in plain]
    run("benchmarks.peers", "eflomal", write(folder / "x", tokens[0]), write(folder / "y", tokens[1]), folder)
    directions = [[gold.sure for gold in read_links(folder / name)] for name in ("forward", "reverse")]
    return [format_links(links) for links in map(SYMMETRIZERS["grow-diag-final-and"], *directions)]


def measure(
    name: str, gold: list[list[str]], system: str, args: argparse.Namespace, folder: Path
) -> tuple[float, float]:
    sides = [[l1 for l1, _ in gold], [TAG.sub("", l2) for _, l2 in gold]]
    links = (args.keep or folder) / f"{name}.{args.split}.{system}"
    if not links.exists():
        write(links, links_of(system, sides, folder, [f"--set={setting}" for setting in args.set]))
    l1, l2 = write(folder / "l1", sides[0]), write(folder / "l2", sides[1])
    flags = "--format", "markup", "--links", links, "--links-count", "tokens", "--min-score", 0
    return score(gold, run("pyro_embedalign.cli", "project", l1, "-t", l2, *flags))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS, metavar="SET")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the links here, and use those that it has")
    parser.add_argument("--help-folder", type=Path, default="/usr/share/libreoffice/help", metavar="DIR")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as in embedalign align")
    args = parser.parse_args()
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)

    print("| set | lines | " + " | ".join(args.systems) + " | sound lines, the least |")
    print("| --- " * (len(args.systems) + 3) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.sets:
            gold = load(name, args.split, args.help_folder)
            if not gold:
                print(f"{name} is left out, since {args.help_folder} has no English guides", file=sys.stderr)
                continue
            scores = [measure(name, gold, system, args, Path(scratch)) for system in args.systems]
            in_place, sound = zip(*scores, strict=True)
            figures = " | ".join(f"{figure:.1f}" for figure in (*in_place, min(sound)))
            print(f"| {name}.{args.split} | {len(gold):,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
