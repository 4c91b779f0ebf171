"""Comparing shell commands."""

import re

from palace.formats.signatures import only_looks

_CHARACTERS = 1000
_WRAPPERS = frozenset(["sudo", "env", "time", "timeout", "nohup", "npx", "bunx", "exec", "bash", "sh", "zsh", "-lc"])
_RUNNERS = ("uv run ", "poetry run ", "pipenv run ", "bundle exec ", "pnpm exec ", "python -m ", "python3 -m ")


def parts(command: str) -> list[str]:
    """The simple commands that do something, without a here-document's text or any redirection."""
    head = command[:_CHARACTERS].partition("<<")[0]
    return [
        " ".join(re.sub(r"[\d&]?>>?&? ?\S+", "", part).split())
        for part in re.split(r"&&|\|\||[;\n]| \| ", head)
        if part.strip() and not only_looks(part)
    ]


def purpose(part: str) -> tuple[str, ...]:
    """A simple command's program and first arguments, without options, numbers, variables or wrappers."""
    for runner in _RUNNERS:
        part = part.replace(runner, "", 1)
    words = [word.strip("'\"()&") for word in part.split()]
    kept = [word for word in words if re.search(r"[^\W\d]{2}", word) and word[0] != "-" and "=" not in word]
    kept = [word for word in kept if word not in _WRAPPERS and not re.search(r":\d+", word)]
    return (kept[0].rpartition("/")[2], *kept[1:3]) if kept else ()


def repeats(failed: str, output: str, later: str) -> bool:
    """Whether `later` tries again to do what `failed` did. `output` is what the failure printed."""
    wanted = [found for part in parts(failed) if (found := purpose(part))]
    return bool(wanted) and any(_same_purpose(wanted[-1], purpose(part), output) for part in parts(later))


def _same_purpose(first: tuple[str, ...], second: tuple[str, ...], output: str) -> bool:
    if not second:
        return False
    if _letters(first) == _letters(second):
        return True
    if first[: len(second)] == second:  # the whole of which a part failed
        return all("/" in word or "." in word for word in first[len(second) :])
    if second[: len(first)] == first:  # the part that failed, of the whole
        return all(word.partition("::")[0] in output for word in second[len(first) :])
    return len(first) > 1 and first[1:] == second[1:] and f"{first[0]}:" in output and "not found" in output


def _letters(words: tuple[str, ...]) -> str:
    return re.sub(r"[\W\d]", "", words[0]) + "".join(words[1:])


def is_housekeeping(command: str) -> bool:
    return all(part.startswith(("git add", "git commit")) for part in parts(command))


def same_step(one: list[str], other: list[str]) -> bool:
    """Whether two steps of a fix, each an action and its command or path, do the same but for numbers and order."""
    if one[0] != other[0] or one[0] == "edit":
        return one == other
    first, second = (_command_words(step[1]) for step in (one, other))
    return bool(first and second) and len(first & second) >= 0.8 * max(len(first), len(second))


def _command_words(command: str) -> set[str]:
    return set(re.findall(r"[^\W\d][\w.@/-]+", " ".join(parts(command)))) - _WRAPPERS
