"""The redactor, both ways: the named secrets that it misses, and the ordinary text that it destroys.

    python benchmarks/redaction.py [--set development|held-out] [--corpus FILE ...] [--gitleaks TOML] [--show]

A secret counts as caught only if no four characters of it are left. A corpus is JSON or JSON Lines, perhaps in xz;
`--show` lists all that is redacted in it, to be read. The rules of gitleaks (its `config/gitleaks.toml`,
without the allow lists) and detect-secrets, if installed, are scored on the same texts, and generously: a secret counts
as caught if they report anything at all in its text.
"""

import argparse
import importlib.util
import json
import lzma
import random
import re
import string
import time
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import regex

from palace.pipeline.record.redact import redact

VOCABULARY = """amber anchor badger basil candle cactus copper dolphin ember falcon garden harbor island jacket lantern
maple meadow napkin otter pepper quartz rabbit river silver tiger tulip velvet walnut window yellow zebra"""
WORDS = VOCABULARY.split()
LETTERS = string.ascii_letters + string.digits
DRAWS = 5
"""Each layout is tried with this many secrets."""


def made_up(style: str, chance: random.Random) -> str:
    def some(alphabet: str, count: int) -> str:
        return "".join(chance.choices(alphabet, k=count))

    styles: dict[str, Callable[[], str]] = {
        "plain": lambda: "".join(chance.sample(WORDS, 2)),
        "human": lambda: chance.choice(WORDS).title() + str(chance.randrange(10, 2030)) + chance.choice(["", "!", "#"]),
        "strong": lambda: some(LETTERS, 4) + some("!@#$%^&*_-+", 1) + some(LETTERS, 6) + some(string.digits, 1),
        "urlish": lambda: some(LETTERS, 4) + chance.choice(["@", "/", "@x/", "/x@", "#"]) + some(LETTERS, 6),
        "phrase": lambda: chance.choice("--._").join(chance.sample(WORDS, chance.choice([3, 4, 5]))),
        "words": lambda: " ".join(chance.sample(WORDS, chance.choice([4, 5, 6]))),
        "seed": lambda: " ".join(chance.sample(WORDS, 12)),
        "groups": lambda: " ".join(some(string.ascii_lowercase, 4) for _ in range(4)),
        "code": lambda: "-".join(some(string.ascii_uppercase + string.digits, 5) for _ in range(4)),
        "pin": lambda: some(string.digits, chance.choice([4, 6])),
        "cvv": lambda: some(string.digits, 3),
        "hex": lambda: some("0123456789abcdef", 32),
        "random": lambda: some(LETTERS, chance.choice([24, 32, 40])),
    }
    return styles[style]()


def filled(layout: str, chance: random.Random) -> tuple[str, set[str]]:
    """The layout with secrets in it, and the pieces of them that must go."""
    parts = re.split(r"<<(\w+)>>", layout)
    parts[1::2] = secrets = [made_up(style, chance) for style in parts[1::2]]
    pieces = {secret[at : at + 4] for secret in secrets for at in range(max(1, len(secret) - 3))}
    return "".join(parts), {piece for piece in pieces if piece.strip() not in layout + "[REDACTED:password secret]"}


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def read_corpus(path: Path) -> Iterator[str]:
    data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    documents = data.splitlines() if ".jsonl" in path.suffixes else [data]
    return strings([json.loads(document) for document in documents])


def flagged_by_peers(texts: list[str], gitleaks: Path | None) -> dict[str, set[int]]:
    """The numbers of the texts in which each of the other rule sets reports something."""
    found = {}
    if gitleaks:
        rules = [rule for rule in tomllib.loads(gitleaks.read_text(encoding="utf-8"))["rules"] if "path" not in rule]
        patterns = [regex.compile(rule["regex"].replace(r"\z", r"\Z")) for rule in rules]
        found["gitleaks"] = {n for n, text in enumerate(texts) if any(each.search(text) for each in patterns)}
    if importlib.util.find_spec("detect_secrets"):
        from detect_secrets.core.scan import scan_file
        from detect_secrets.settings import default_settings

        with TemporaryDirectory() as name, default_settings():
            for n, text in enumerate(texts):
                Path(name, str(n)).write_text(text, encoding="utf-8")
            found["detect-secrets"] = {n for n in range(len(texts)) if any(scan_file(f"{name}/{n}"))}
    return found


def score_set(name: str, gitleaks: Path | None, show: bool) -> dict[str, object]:
    cases = tomllib.loads((Path(__file__).parent / f"secrets/{name}.toml").read_text(encoding="utf-8"))
    chance, ordinary = random.Random(1), cases["ordinary"]
    named = [filled(layout, chance) for layout in cases["named"] for _ in range(DRAWS)]
    missed = [text for text, pieces in named if any(piece in redact(text) for piece in pieces)]
    destroyed = [text for text in ordinary if redact(text) != text]
    scores = {"palace": (len(named) - len(missed), len(destroyed))}
    for peer, flagged in flagged_by_peers([text for text, _ in named] + ordinary, gitleaks).items():
        scores[peer] = (caught := sum(n < len(named) for n in flagged), len(flagged) - caught)
    result: dict[str, object] = {"secrets": len(named), "ordinary": len(ordinary)}
    result |= {who: {"caught": round(hits / len(named), 3), "false": false} for who, (hits, false) in scores.items()}
    return result | ({"missed": list(map(redact, missed)), "destroyed": destroyed} if show else {})


def score_corpus(paths: list[Path], show: bool) -> dict[str, object]:
    texts = [text for path in paths for text in read_corpus(path)]
    start = time.process_time()
    changed = {text: after for text in texts if (after := redact(text)) != text}
    seconds = time.process_time() - start
    result: dict[str, object] = {"texts": len(texts), "changed": len(changed)}
    result["megabytes_a_second"] = round(sum(len(text.encode(errors="replace")) for text in texts) / seconds / 1e6, 1)
    lines = [line for text, after in changed.items() for line in text.splitlines() if line not in after]
    return result | ({"lines": [line[:300] for line in lines]} if show else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", choices=("development", "held-out"), default="development")
    parser.add_argument("--corpus", type=Path, nargs="+", default=[])
    parser.add_argument("--gitleaks", type=Path)
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()
    result = {args.set: score_set(args.set, args.gitleaks, args.show)}
    if args.corpus:
        result["corpus"] = score_corpus(args.corpus, args.show)
    print(json.dumps(result, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main()
