import wordfreq

from palace.formats import cached_tables, words
from palace.wakeup.search.model import glosses


def test_words_keep_apostrophes_and_numbers_whole():
    assert words.split_words("Don’t pay $1,200 at 6:30, Zoë.") == ["don't", "pay", "1,200", "at", "6:30", "zoë"]


def test_both_chinese_scripts_give_the_same_words():
    assert (
        words.split_words("我們決定用Postgres")
        == words.split_words("我们决定用Postgres")
        == ["我们", "决定", "用", "postgres"]
    )


def test_simplifying_keeps_offsets():
    assert words.simplified("a 資料庫 b") == "a 资料库 b"


def test_terms_ignore_inflection_and_stop_words():
    assert words.terms("I was running Omar's tests") == words.terms("Omar runs a test") == {"omar", "run", "test"}


def test_keywords_put_rare_words_first_and_give_each_stem_once():
    assert words.keywords("a good day for kayaks, my kayak and 3 paddles", 2) in (
        ["kayaks", "paddles"],
        ["paddles", "kayaks"],
    )
    assert words.zipf("the") > words.zipf("dog") > words.zipf("qzxv") == words.UNLISTED


def test_frequencies_are_the_same_made_afresh_cached_and_after_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(cached_tables, "download_folder", lambda: tmp_path / "cache")
    made, cached = (words.frequencies.__wrapped__("en") for _ in range(2))
    (saved,) = (tmp_path / "cache").iterdir()
    saved.write_bytes(b"\xff")
    assert made == cached == words.frequencies.__wrapped__("en")
    assert round(made["dog"], 2) == wordfreq.zipf_frequency("dog", "en", "small")


def test_the_dictionary_is_read_where_the_locale_is_not_utf_8(monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert glosses._read_cedict()["数据库"] == "database"
