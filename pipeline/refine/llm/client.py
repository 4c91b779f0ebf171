"""The one way to ask a model: `open_client(name, settings).ask(instructions, text)`.

Opening a client sends nothing. Text is sent as it is given, so the caller redacts it.
"""

from palace.formats.errors import PalaceError
from palace.formats.settings import Llm
from palace.pipeline.refine.llm.assistants import ASSISTANTS
from palace.pipeline.refine.llm.endpoint import Endpoint
from palace.pipeline.refine.llm.programs import Command
from palace.pipeline.refine.llm.replies import ModelClient

ENDPOINT = "endpoint"
CLIENTS = (*ASSISTANTS, ENDPOINT)


def open_client(name: str, settings: Llm) -> ModelClient:
    if name not in CLIENTS:
        raise PalaceError(f"There is no model client named {name!r}; expected one of {', '.join(CLIENTS)}")
    return Endpoint(settings) if name == ENDPOINT else ASSISTANTS[name](settings)


def open_command(command: str, settings: Llm) -> ModelClient:
    """A client for any program that reads the prompt on stdin and writes the reply to stdout."""
    return Command(command, settings)
