"""The wake-up file's template. Finding it does not load jinja2, so a cached file can check its age."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.files import read_edited
from palace.formats.store.core import Store
from palace.formats.times import iso_day


class Line(NamedTuple):
    tag: str
    statements: list[str]


def template_path(store: Store) -> Path:
    if chosen := store.settings.wake_up.template:
        return store.folder / Path(chosen).expanduser()
    return Path(__file__).parent / "templates" / "wake-up.txt.j2"


def load_template(store: Store, wing: str | None) -> Callable[[str, list[Line]], str]:
    """A function from the identity and the lines to the file's text."""
    import jinja2  # deferred: start-up time
    from jinja2.sandbox import SandboxedEnvironment

    path = template_path(store)
    source = read_edited(path)
    if source is None:
        raise PalaceError(f"{path}: the wake-up template named in palace.toml does not exist")
    environment = SandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    try:
        template = environment.from_string(source)
    except jinja2.TemplateSyntaxError as error:
        raise PalaceError(f"{path}, line {error.lineno}: {error.message}") from error

    def render(identity: str, lines: list[Line]) -> str:
        try:
            return template.render(identity=identity, lines=lines, wing=wing, today=iso_day(store.now()))
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
            raise PalaceError(f"{path}: {error}") from error

    return render
