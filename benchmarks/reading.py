"""Time and memory to read each format, and time to refuse hostile XML: `python -m benchmarks.reading`.

The files are synthetic, and written under $TMPDIR. Each is read in a fresh process. Needs the `bench` extra.
"""

import argparse
import json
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


L1 = "Article {0} of the treaty applies to every member state, from the first day of the next year."
L2 = "L’article {0} du traité s’applique à chaque État membre dès le premier jour de l’année suivante."
OBJECT = json.dumps({"id": "{0}", "translation": {"en": L1, "fr": L2}}, ensure_ascii=False)
OBJECT = OBJECT.replace("{", "{{").replace("}", "}}").replace("{{0}}", "{0}")
# A file's name, the text before its records, a record, and the text between two records and after the last.
FILES = {
    "pairs": ("a.txt", "", f"{L1} ||| {L2}\n", "", ""),
    "tsv": ("a.tsv", "", f"{L1}\t{L2}\n", "", ""),
    "csv": ("a.csv", "id,en,fr\n", f'{{0}},"{L1}",{L2}\n', "", ""),
    "jsonl": ("a.jsonl", "", f"{OBJECT}\n", "", ""),
    "json": ("a.json", "[\n", OBJECT, ",\n", "\n]\n"),
    "tmx": ("a.tmx", '<tmx version="1.4"><header srclang="en"/><body>\n', UNIT, "", "</body></tmx>\n"),
    "xliff": (
        "a.xlf",
        '<xliff version="1.2"><file source-language="en" target-language="fr"><body>\n',
        f'<trans-unit id="{{0}}"><source>{L1}</source><target>{L2}</target></trans-unit>\n',
        "",
        "</body></file></xliff>\n",
    ),
    "po": ("a.po", 'msgid ""\nmsgstr "Language: fr\\n"\n', f'\nmsgid "{L1}"\nmsgstr "{L2}"\n', "", ""),
}


def write(folder: str, format: str, count: int) -> Path:
    name, before, record, between, after = FILES[format]
    with (path := Path(folder, name)).open("w", encoding="utf-8") as file:
        file.write(before)
        file.writelines(between * (number > 0) + record.format(number) for number in range(count))
        file.write(after)
    return path


def measure(path: Path) -> str:
    process, start = psutil.Process(), time.process_time()
    count, peak = 0, process.memory_info().rss
    try:
        for count, _ in enumerate(open_records(path), 1):
            if count % 1_000 == 0:
                peak = max(peak, process.memory_info().rss)
        result = f"{count:,}"
    except InputError:
        result = "refused"
    return f"{result} | {time.process_time() - start:.2f} | {max(peak, process.memory_info().rss) / 1e6:.0f}"


def report(name: str, path: Path) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        print(f"| {name} | {pool.submit(measure, path).result()} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--formats", nargs="+", choices=FILES, default=list(FILES))
    args = parser.parse_args()
    print("| file | records | CPU seconds | peak memory, MB |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for format in args.formats:
            for count in args.records:
                report(format, write(folder, format, count))
        for name, text in HOSTILE.items() if "tmx" in args.formats else ():
            (path := Path(folder, "a.tmx")).write_text(text, encoding="utf-8")
            report(name, path)


if __name__ == "__main__":
    main()
