"""From a coding chat to its work, errors and notes."""

import sqlite3
from typing import NamedTuple

from palace.formats.chat import Chat
from palace.formats.signatures import main_checkout
from palace.formats.store.chats import load_chat
from palace.pipeline.events.bounds import Work, divide, episodes, group_fragments
from palace.pipeline.events.fixes import Wall, find_walls
from palace.pipeline.events.notes import Note, find_notes
from palace.pipeline.events.outcomes import set_outcomes
from palace.pipeline.events.steps import Step, load_steps


class CodingSession(NamedTuple):
    chat: Chat
    steps: list[Step]
    works: list[Work]
    """Those that are a part of no other."""
    walls: list[Wall]
    notes: list[Note]


def read_work(db: sqlite3.Connection, conversation: int) -> CodingSession:
    """By the rules alone."""
    chat = load_chat(db, conversation)
    chat.project = main_checkout(chat.project)
    steps = load_steps(db, chat)
    cut = episodes(steps) or [[step] for step in steps[:1]]  # a subagent's file may be mined alone
    works, walls = divide(steps, cut), find_walls(steps, chat.project)
    set_outcomes(works, cut, walls)
    return CodingSession(chat, steps, group_fragments(works), walls, find_notes(steps, chat.project))
