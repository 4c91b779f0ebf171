"""`review`, through a pseudo-terminal; and what its answers mean."""

import os
import sys
from datetime import timedelta

import pexpect
import pytest
from support import ROOT, chat, remember

from palace.formats.store.anchors import MessageSpan
from palace.pipeline.facts.graph import Graph
from palace.pipeline.facts.stage import update_facts
from palace.pipeline.upkeep.correct.correcting import correcting
from palace.pipeline.upkeep.correct.review import Review
from palace.pipeline.upkeep.correct.statements import add_statement
from palace.wakeup.wake import wake_up

KEEP, DROP, REWORD, NOT_ME = "1234"


def history(store, *said):
    remember(store, *(chat(f"c{n}", f"2026-03-{n + 1:02}", f"user: {text}") for n, text in enumerate(said)))


class Terminal:
    def __init__(self, *args):
        env = os.environ | {"PYTHONPATH": str(ROOT), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        command = ["-m", "palace", "review", *args]
        self.child = pexpect.spawn(sys.executable, command, env=env, encoding="utf-8", timeout=60, dimensions=(50, 200))

    def answer(self, question, keys):
        """Returns what was shown before the question."""
        self.child.expect_exact(question)
        shown = self.child.before
        self.child.send(f"{keys}\r")
        return shown

    def finish(self):
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert self.child.exitstatus == 0, self.child.before
        return self.child.before


def test_each_answer_shows_at_once_outlasts_a_rebuild_and_is_not_asked_again(store, cli):
    history(store, "I live in Leeds.", "I work at Starfleet.", "Priya is my manager.", "Joan is my wife.")
    answers = {"Leeds": KEEP, "Starfleet": NOT_ME, "Priya": DROP, "Joan": REWORD}
    terminal = Terminal()
    while answers:
        terminal.child.expect(r"(?:ME|TEAM): [^\r]*(Leeds|Starfleet|Priya|Joan)")
        word = terminal.child.match[1]
        shown = terminal.answer("Is this right?", answer := answers.pop(word))
        assert "2026-03-0" in shown and (word != "Priya" or "“Priya is my manager.”" in shown)
        if answer == REWORD:
            terminal.answer("In your words:", "\x15Joan (wife, a vet)")
        elif answer == NOT_ME:
            terminal.answer("What is not about you?", "")
    assert "TEAM: Joan (wife, a vet)" in terminal.finish()
    file = "ME: lives in Leeds\nTEAM: Joan (wife, a vet)\n"
    assert cli("wake-up").out == file
    cli("rebuild")
    assert cli("wake-up").out == file
    assert [found["id"] for found in cli("disown", "--json").json()] == ["claude:c1"]
    assert "nothing new to review" in Terminal().finish()


def test_rivals_are_asked_about_together_and_an_interrupt_keeps_the_answers_so_far(store, cli):
    names = ["My name is Ana.", "My name is Ana.", "My name is Rosa."]
    history(store, *names, "I live in Leeds.", "I live in Leeds.", "I live in Perth.", "Priya is my manager.")
    terminal = Terminal()
    assert "“My name is Rosa.”" in terminal.answer("Which is your name?", "2")
    assert "“I live in Perth.”" in terminal.answer("Which is true now?", "2")
    terminal.child.expect_exact("Is this right?")
    terminal.child.sendintr()
    terminal.finish()
    assert cli("wake-up").out == "ME: Rosa | lives in Perth\nTEAM: Priya (manager)\n"


def test_without_a_terminal_it_says_what_to_run(store, cli):
    result = cli("review")
    assert (result.code, result.out) == (1, "")
    assert all(f"palace {name}" in result.err for name in ("wake-up --explain", "remember", "mute", "disown"))


def cards(review, part="file"):
    return {card.statement.text: card for question in review.questions(part) for card in question.cards}


def test_the_next_best_follow_the_file_and_one_that_is_kept_enters_it(store):
    history(store, "I live in Leeds.", "Priya is my manager.")
    with store.transaction() as db:
        db.execute("UPDATE facts SET weight = 0.3 WHERE instr(statement, 'Priya')")
    review = Review(store, None)
    assert list(cards(review)) == ["lives in Leeds"]
    review.keep(cards(review, "candidates")["Priya (manager)"])
    assert "Priya" in wake_up(store)


def test_names_that_cancel_each_other_out_are_asked_about_last(store):
    history(store, "My name is Ana.", "My name is Rosa.")
    review = Review(store, None)
    assert wake_up(store) == "" and cards(review) == {}
    names = cards(review, "doubts")
    review.reword([names["Ana"], names["Rosa"]], "Ana Rosa de la Cruz")
    assert wake_up(store) == "ME: Ana Rosa de la Cruz\n"
    assert cards(Review(store, None), "doubts") == {}


def test_keeping_ends_nothing_and_a_later_statement_ends_what_was_kept(store, cli):
    history(store, "I'm a nurse.", "I'm also a teacher.", "I live in Leeds.")
    before, review = wake_up(store), Review(store, None)
    for card in cards(review).values():
        review.keep(card)
    assert all(word in before and wake_up(store).count(word) == 1 for word in ("nurse", "teacher", "Leeds"))
    cli("remember", "I live in Stirling")
    assert "Leeds" not in cli("wake-up").out


def test_an_answer_means_the_same_after_a_mine_in_the_meantime_and_can_be_taken_back(store, cli):
    history(store, "Priya is my manager.")
    review = Review(store, None)
    card = cards(review)["Priya (manager)"]
    remember(store, chat("earlier", "2026-01-01", "user: I live in Leeds."))
    review.drop([card])
    assert wake_up(store) == "ME: lives in Leeds\n"
    cli("remember", "--remove", "Priya (manager)")
    assert "Priya" in wake_up(store)


def test_answers_outlast_a_refine_and_spare_what_else_the_same_sentence_gave(store):
    def refine(*lines):
        with correcting(store) as db:
            db.execute("DELETE FROM statements WHERE action = 'refined'")
            cited = MessageSpan(*db.execute("SELECT key, version, 0, length(text) FROM messages").fetchone())
            for line in lines:
                add_statement(store, "refined", "FACT", line, "", [cited])

    history(store, "Between the bees, the kayak and the choir, where does the time go?")
    refine("keeps bees", "owns a kayak", "sings in a choir")
    review = Review(store, None)
    found = cards(review)
    review.drop([found["keeps bees"]])
    review.keep(found["owns a kayak"])
    refine("has hives of bees", "sings in a choir")
    assert wake_up(store) == "FACT: owns a kayak | sings in a choir\n"


@pytest.mark.parametrize("command", [("trash", "add"), ("disown",)])
def test_what_was_kept_leaves_with_the_words_that_it_came_from(store, cli, command):
    history(store, "I live in Leeds.")
    review = Review(store, None)
    review.keep(card := cards(review)["lives in Leeds"])
    cli(*command, card.sources[0].drawer_id)
    assert wake_up(store) == ""


def test_with_all_the_users_own_pins_triples_and_statements_can_be_changed(store, cli):
    cli("pin", "no calls")
    cli("pin", "tea")
    cli("facts", "add", "me", "owns", "a kayak", "--from", "2020")
    with store.transaction():
        add_statement(store, "entered", "", "I'm a nurse and I live in Leeds", "")
        update_facts(store)
    assert cards(Review(store, None)) == {}
    review = Review(store, None, everything=True)
    found = cards(review)
    review.drop([found["tea"], found["owns a kayak"], found["lives in Leeds"]])
    review.reword([found["no calls"]], "no calls before 10")
    assert wake_up(store) == "ME: nurse\nPIN: no calls before 10\n"


def test_the_rival_that_loses_is_ended_until_the_owner_moves_back(store):
    history(store, "I live in Leeds.", "I live in Leeds.", "I live in Perth.")
    review = Review(store, None)
    found = cards(review)
    review.keep(found["lives in Perth"], [found["lives in Leeds"]])
    assert {fact.object for fact in Graph(store).query_entity("me")} == {"Perth"}
    store.clock += timedelta(days=200)
    remember(store, chat("back", "2027-01-10", "user: I now live in Leeds."))
    assert wake_up(store) == "ME: lives in Leeds\n"
