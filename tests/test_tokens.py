import random

import tiktoken

from palace.formats.tokens import ENCODING, count_tokens, vocabulary_path

PARTS = [*"aB中é٣7 \t\n\r/.,'’ǅ\u0301\u3000😀", "  ", "'ll", "'S", " the", "HTTPServer", "12345", "<|endoftext|>"]


def test_counts_are_those_of_tiktoken(exact_tokens, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(vocabulary_path().parent))
    encode, chance = tiktoken.get_encoding(ENCODING).encode_ordinary, random.Random(1)
    texts = ["".join(chance.choices(PARTS, k=30)) for _ in range(500)]
    assert [count_tokens(text) for text in texts] == [len(encode(text)) for text in texts]
