"""Removing secrets from text."""

import re


def redact(text: str) -> str:
    return re.sub(r"\bsk-[\w-]{20,}", "[REDACTED:api-key]", text)
