from palace.formats import words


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
