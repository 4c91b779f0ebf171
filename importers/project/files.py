"""Which files of a project are worth remembering."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from palace.importers.common.decoding import read_text
from palace.importers.common.limits import PROJECT_FILE_BYTES, BadInput
from palace.importers.common.names import KEY_FILE
from palace.importers.common.tree import File, Folder

_MANIFESTS = (
    *("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "Gemfile"),
    *("build.gradle.kts", "composer.json", "mix.exs", "CMakeLists.txt", "Package.swift", "pubspec.yaml"),
)
_CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|java|kts?|swift|[ch](pp)?|cc|cs|rb|php|exs?|erl|scala|clj|hs|lua|pl|r|jl|dart|zig|vue"
    r"|svelte|sh|ps1|sql|tf)"
)
_INSTALLED = ("node_modules", "__pycache__", "site-packages", "bower_components")
_REASONS = {
    "key file": KEY_FILE,
    "generated file": re.compile(r".*([.-]lock(\.json|\.yaml)?|\.min\.(js|css)|\.map|\.log|\.svg)|go\.sum"),
    "data file": re.compile(r".*\.(json|jsonl|ndjson|geojson|ipynb|csv|tsv|zst)"),
}


class IgnoreFile(NamedTuple):
    """One .gitignore."""

    above: str
    """The path from its folder down to the project's root, for one that lies above the project."""
    below: int
    """The length of the path from the project's root down to its folder."""
    verdict: Callable[[str], bool | None]


def has_manifest(folder: Folder) -> bool:
    return any(name in folder.files for name in _MANIFESTS)


def is_repository(folder: Folder) -> bool:
    return ".git" in folder.folders or ".git" in folder.files


def is_code(file: File) -> bool:
    return _CODE.fullmatch(file.suffix) is not None


def is_installed(folder: Folder) -> bool:
    """Packages, a virtual environment, or a palace."""
    return folder.name in _INSTALLED or "pyvenv.cfg" in folder.files or "palace.db" in folder.files


def reason_to_skip(file: File) -> str:
    """As far as its name and size tell."""
    name = file.name.lower()
    reason = next((reason for reason, pattern in _REASONS.items() if pattern.fullmatch(name)), "")
    return reason or ("project file over 1 MB" if file.size > PROJECT_FILE_BYTES else "")


def rules_in(folder: Folder, above: str = "", below: int = 0) -> Iterator[IgnoreFile]:
    info = folder.folders[".git"].folders.get("info") if ".git" in folder.folders else None
    for file in (info.files.get("exclude") if info else None, folder.files.get(".gitignore")):
        if file:
            yield IgnoreFile(above, below, _verdict(file))


def rules_above(root: Folder) -> list[IgnoreFile]:
    """Those of the repository that `root` lies in, unless they ignore `root` itself."""
    rules: list[IgnoreFile] = []
    folder, above = root, ""
    while not is_repository(folder):
        if folder.parent is None:
            return []
        folder, above = folder.parent, f"{folder.name}/{above}"
        rules[:0] = rules_in(folder, above)
    return [] if is_ignored(rules, "") else rules


def is_ignored(rules: list[IgnoreFile], path: str) -> bool:
    """A folder's path ends in a slash. The nearest .gitignore that speaks of it decides."""
    verdicts = (rule.verdict(rule.above + path[rule.below :]) for rule in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _verdict(file: File) -> Callable[[str], bool | None]:
    from pathspec import GitIgnoreSpec  # deferred: start-up time

    if (text := read_text(file)) is None:
        raise BadInput(f"{file.location} is not text, so what it ignores is unknown")
    patterns: list[Any] = []
    for line in text.split("\n"):
        with suppress(ValueError, re.error):  # git passes over a malformed pattern too
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    spec = GitIgnoreSpec(patterns)
    return lambda path: spec.check_file(path).include
