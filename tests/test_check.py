"""`palace check` finds contradictions, and stays quiet about what agrees or is unknown."""

import pytest
from reading import chats
from support import NOW, chat, remember

from palace.formats.store.core import Store
from palace.pipeline.facts.check.conflicts import list_conflicts
from palace.pipeline.facts.check.statement import check_statement
from palace.pipeline.facts.graph import Graph


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PALACE_MODEL", "none")
        store = Store(tmp_path_factory.mktemp("palace"), NOW, create=True)
    remember(
        store,
        chat("a", "2026-03-02", "user: We host our shop on Linode. Maya owns the auth migration."),
        chat("b", "2026-03-09", "user: Our Linode bill doubled. My colleague Ravi has been with us for 3 years."),
        chat("c", "2026-04-02", "user: Our monthly hosting budget is 900 euros. We never deploy on Fridays."),
        chat("d", "2026-05-04", "user: We moved the shop from Linode to Hetzner. The Baltic launch is on October 6."),
        chat("e", "2026-06-04", "Maya: the auth migration is half done", "Soren: nice", "Ravi: Hetzner is quick"),
        chat("h", "2026-06-04", "user: The spring catalogue is due in November."),
        chat("f", "2026-06-05", "user: 小周负责对账系统。", "assistant: 好的。"),
        chat("g", "2026-06-06", "小周: 对账系统今天上线", "老李: 好"),
    )
    graph = Graph(store)
    graph.add_triple("Kai", "works_at", "Tidewell", "2023-04-01")
    graph.add_triple("Kai", "lives_in", "Oslo")
    graph.add_triple("Kai", "works_on", "Orion", "2025-06-01", "2026-03-01")
    graph.add_triple("billing export", "assigned_to", "Lena")
    graph.add_triple("sprint", "ends", "2026-08-28")
    graph.add_triple("Kai", "reports_to", "Lena")
    graph.add_triple("audit", "on", "2026-08-03")
    graph.add_triple("audit", "on", "2026-11-03")
    graph.add_triple("Kai", "age", "34")
    graph.add_triple("Lena", "birthday", "1990-05-17")
    graph.add_triple("Lena", "joined", "2019")
    graph.add_triple("Lena", "role", "builder")
    graph.add_triple("Lena", "lives_in", "Ghent", "2020-01-01", "2024-01-01")
    graph.add_triple("Lena", "works_on", "mobile app")
    graph.add_triple("Ravi", "works_on", "mobile app")
    graph.add_triple("小周", "住在", "杭州")
    graph.add_triple("小周", "入职", "2022-03-01")
    graph.add_triple("仓库", "面积", "21")
    graph.add_triple("仓库", "规定", "周五不盘点")
    with store:
        yield store


@pytest.mark.parametrize(
    ("statement", "kind", "evidence"),
    [
        ("Soren finished the auth migration", "person", "Maya"),
        ("Quentin wrote the billing export", "person", "Lena"),
        ("老李负责对账系统", "person", "小周"),
        ("Kai has been here two years", "tenure", "Tidewell"),
        ("Ravi has been with us for 6 years", "tenure", "3"),
        ("The hosting budget is 1,500 a month", "number", "900"),
        ("The Baltic launch is on September 20", "date", "Oct"),
        ("The sprint ends Friday", "date", "2026-08-28"),
        ("The shop runs on Linode", "replaced", "Hetzner"),
        ("Kai works on Orion", "replaced", "Orion"),
        ("Kai lives in Lima", "value", "Oslo"),
        ("We deploy on Fridays", "value", "never"),
        ("The auth migration was finished by Quentin", "person", "Maya"),
        ("quentin finished the auth migration", "person", "Maya"),
        ("Kai is the builder", "person", "Lena"),
        ("小陈负责对账系统", "person", "小周"),
        ("Lena has been here a year", "tenure", "2019"),
        ("Kai joined Tidewell in 2021", "tenure", "Tidewell"),
        ("小周是2019年入职的", "tenure", "2022"),
        ("Kai is 40 years old", "number", "34"),
        ("仓库面积是三十五", "number", "21"),
        ("仓库规定周五盘点", "value", "不盘点"),
        ("Lena's birthday is June 3", "date", "05-17"),
        ("Our server is at Linode", "replaced", "Hetzner"),
        ("The spring catalogue is due in December", "date", "Nov"),
        ("The audit is on August 3", "date", "2026-11-03"),
        ("Kai reports to Maya", "value", "Lena"),
        ("小周住在上海", "value", "杭州"),
    ],
)
def test_a_contradiction_comes_with_its_evidence(known, statement, kind, evidence):
    (conflict,) = check_statement(known, statement)
    assert conflict.kind == kind and evidence in conflict.evidence[0].statement


@pytest.mark.parametrize(
    "statement",
    [
        "Maya finished the auth migration",
        "Soren asked about the auth migration",
        "Soren did not finish the auth migration",
        "Kai has been here 3 years",
        "The hosting budget is 900",
        "The Baltic launch is on Oct 6th",
        "The shop used to run on Linode",
        "The shop runs on Hetzner",
        "Kai lives in Oslo",
        "I bought 3 apples",
        "Kai has a question about the auth migration",
        "Yesterday we finished the auth migration",
        "Kai works on the mobile app",
        "Kai has been here over two years",
        "Kai has been learning piano for 2 years",
        "Kai has 2 kids",
        "The spring catalogue is due in November",
        "The spring catalogue is due on November 12",
        "Kai lives in Oslo with no car",
        "Kai works at night",
        "The hosting budget is due on the 1st",
        "Kai's sister lives in Paris",
        "Kai lives in a flat",
        "Kai reported a bug to Maya",
        "Lena's birthday is May 17",
        "Lena is flying to Ghent",
        "Linode is a hosting company",
        "Kai will visit the Baltic on October 20",
        "老李觉得对账系统是个麻烦",
        "小周住在杭州，房子不错",
        "仓库面积是二十一",
        "仓库规定周四盘点",
        "仓库有3个门",
        "",
        "(.*) \\ '",
    ],
)
def test_what_agrees_or_is_unknown_passes(known, statement):
    assert check_statement(known, statement) == []


@pytest.mark.parametrize(
    ("said", "statement", "message"),
    [
        (["I'm vegetarian.", "I'm not vegetarian anymore."], "I'm vegetarian", "ended on 2026-08-06"),
        (["We use Sagebook for invoices.", "We don't use Sagebook anymore."], "We use Sagebook", "ended on 2026-08-06"),
        (["The audit is on September 20.", "The audit is cancelled."], "The audit is on September 20", "ended on"),
        (["John is my manager.", "Mark is my new manager."], "John is my manager", "“John (manager)” ended"),
        (["I live in Galway."], "I live in Lima", "Galway"),
        (["我住在北京。"], "我住在上海", "北京"),
    ],
)
def test_what_chats_ended_or_ruled_out_is_a_contradiction(store, said, statement, message):
    remember(store, *chats(*said))
    assert message in check_statement(store, statement)[0].message
    assert check_statement(store, said[-1]) == []


def test_what_has_only_stopped_being_news_is_no_contradiction(store):
    said = "I have a sprained ankle right now"
    remember(store, *chats(said, first="2026-01-05"))
    (fact,) = Graph(store).timeline()
    assert fact.valid_to and check_statement(store, said) == []


def test_with_no_statement_it_lists_the_palace_s_own_conflicts(known, cli):
    assert list_conflicts(known) == []
    cli("facts", "add", "Maya", "owns", "billing")
    cli("facts", "add", "Soren", "owns", "billing")
    (conflict,) = cli("check", "--json").json()
    assert [fact["subject"] for fact in conflict["evidence"]] == ["Maya", "Soren"]
    assert "entered by you" in cli("check", "Lena owns billing").out
