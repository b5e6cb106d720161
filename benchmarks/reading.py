"""Time and memory to read a large TMX, and time to refuse hostile XML: `python -m benchmarks.reading`.

The files are made up, and written under $TMPDIR. Each is read in a fresh process. Needs the `bench` extra.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats import open_records

UNIT = (
    '<tu tuid="{0}">\n<tuv xml:lang="en"><seg>Article {0} of the <bpt i="1">&lt;b></bpt>treaty<ept i="1">&lt;/b></ept>'
    " applies to every member state from the first day of the next year.</seg></tuv>\n"
    '<tuv xml:lang="fr"><seg>L’article {0} du <bpt i="1">&lt;b></bpt>traité<ept i="1">&lt;/b></ept>'
    " s’applique à chaque État membre dès le premier jour de l’année suivante.</seg></tuv>\n</tu>\n"
)
ENTITIES = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(9))
HOSTILE = {
    "an entity bomb": f"<!DOCTYPE tmx [{ENTITIES}]><tmx><body>{UNIT.format('&e9;')}</body></tmx>",
    "1,000,000 nested elements": "<tmx><body><tu>" + "<hi>" * 1_000_000,
}


def write_tmx(path: Path, megabytes: int) -> None:
    with path.open("wb") as file:
        file.write(b'<tmx version="1.4"><header srclang="en"/><body>\n')
        number = 0
        while file.tell() < megabytes * 1e6:
            file.write(UNIT.format(number := number + 1).encode())
        file.write(b"</body></tmx>\n")


def measure(path: Path) -> str:
    process, start = psutil.Process(), time.perf_counter()
    count, peak = 0, process.memory_info().rss
    try:
        for count, _ in enumerate(open_records(path), 1):
            if count % 1_000 == 0:
                peak = max(peak, process.memory_info().rss)
        result = f"{count:,}"
    except InputError:
        result = "refused"
    return f"{result} | {time.perf_counter() - start:.2f} | {max(peak, process.memory_info().rss) / 1e6:.0f}"


def report(name: str, path: Path) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        print(f"| {name} | {pool.submit(measure, path).result()} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[5, 500])
    print("| TMX | records | seconds | most memory, MB |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.tmx")
        for megabytes in parser.parse_args().megabytes:
            write_tmx(path, megabytes)
            report(f"{megabytes} MB", path)
        for name, text in HOSTILE.items():
            path.write_text(text, encoding="utf-8")
            report(name, path)


if __name__ == "__main__":
    main()
