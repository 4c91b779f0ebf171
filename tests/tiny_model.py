"""A real ONNX model small enough to write here: each word has a fixed vector, and synonyms share one."""

import json

import numpy as np

MEANINGS = ("dog puppy hound", "doctor physician", "car automobile", "bread loaf", "rain drizzle", "queue broker")


def _field(number, value):
    """One field of a protocol buffer."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _value(name, element):
    return _field(1, name) + _field(2, _field(1, _field(1, element)))


def write_model(folder, dimensions=16):
    words = {word: n for n, group in enumerate(("[UNK]", "[CLS] [SEP]", *MEANINGS)) for word in group.split()}
    table = np.eye(dimensions, dtype="<f4")[list(words.values())]
    table[:3] = 0
    weights = b"".join(map(_field, (1, 1, 2, 8, 9), (*table.shape, 1, "table", table.tobytes())))
    gather = b"".join(map(_field, (1, 1, 2, 4), ("table", "input_ids", "vectors", "Gather")))
    graph = b"".join(
        map(_field, (1, 2, 5, 11, 12), (gather, "tiny", weights, _value("input_ids", 7), _value("vectors", 1)))
    )
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: n for n, word in enumerate(words)},
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(_field(1, 8) + _field(8, _field(2, 13)) + _field(7, graph))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
