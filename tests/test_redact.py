"""The redactor. Anything shaped like a secret is put together here at run time, so that none is committed."""

import random
import string
import subprocess
import sys
import time
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, chat, remember

from palace.pipeline.record.redact import redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = noise(32, "0123456789abcdef")
WORD = "Otter" + "42x"
TOKENS = [
    ("api-key", "sk-" + noise(48)),
    ("api-key", "sk-" + HEX),
    ("api-key", "sk-" + "ant-api03-" + noise(40) + "_-" + noise(9)),
    ("api-key", "sk_" + "live_" + noise(24)),
    ("api-key", "AI" + "za" + noise(35)),
    ("api-key", "hf" + "_" + noise(34)),
    ("api-key", "SG" + "." + noise(22) + "." + noise(43)),
    ("cloud-key", "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")),
    ("cloud-key", "LT" + "AI" + noise(20)),
    ("git-token", "gh" + "p_" + noise(36)),
    ("git-token", "gl" + "pat-" + noise(20)),
    ("chat-token", "xo" + "xb-1234567890-" + noise(24)),
    ("chat-token", "123456789:" + "AA" + noise(33)),
    ("chat-token", "M" + noise(23) + "." + noise(6) + "." + noise(30)),
    ("jwt", "ey" + "J" + noise(20) + ".eyJ" + noise(50) + "." + noise(43)),
]
PASSWORDS = [
    "DB_PASSWORD={}",
    "export PGPASSWORD='{}' && psql",
    'password = "{}"',
    'password: str = "{}"',
    '{{"user": "kim", "password": "{}"}}',
    '{{\\"password\\":\\"{}\\"}}',
    "db:\n  password: {}\n  port: 5432",
    "- name: DB_PASSWORD\n  value: {}",
    "config['dbPass'] = '{}'",
    "define('DB_PASSWORD', '{}');",
    "<password>{}</password>",
    "Server=db;Pwd={};Database=shop",
    "login?user=kim&password={}&next=home",
    "postgres://kim:{}@db.example.com:5432/shop",
    "redis://:{}@cache",
    "mysql -u root -p{} shop",
    "curl -s -u kim:{} example.com",
    "tool --password {} --verbose",
    "CREATE USER kim IDENTIFIED BY '{}';",
    "ALTER ROLE kim WITH PASSWORD '{}';",
    "数据库密码：{}，别外传",
    "密码是“{}”。",
]
SENTENCES = [
    "my password is {}.",
    "the password for the staging box is {}, keep it safe",
    "I changed the wifi password to {}",
    "**Password:** {}",
    "user kim password {} thanks",
    "the password's {}",
    "密码是{}，别忘了",
    "我把密碼改成了 {}",
    "账号admin 密码{}",
]
KEYS = [
    "API_KEY={}",
    "aws_secret_access_key = {}",
    '"clientSecret": "{}",',
    "X-Api-Key: {}",
    "Authorization: Bearer {}",
    "-H 'Authorization: Basic {}'",
    "example.com/v1?access_token={}&page=2",
    "MAPS_KEY={}",
    "AWS Secret Access Key [None]: {}",
    "git clone https://{}@example.com/shop.git",
    "my api key is {}",
    "密钥是{}。",
]
PLAIN = [
    "password = get_password()",
    "password = os.environ['DB_PASSWORD']",
    "password = request.form.password",
    "self.password = password",
    "credentials = base64.b64encode(raw).decode()",
    "client(token=token).list(page=2)",
    "connect(user=name, password=phrase)",
    "password: string;",
    "password: 8-20 characters; the password's length matters",
    "  password: hashedPassword,",
    "password2 = form.password1",
    "if password == other1: pass",
    "PASSWORD=${DB_PASSWORD}",
    "password: '{{ vault_db }}'",
    "API_KEY=your-api-key-here",
    'api_key = "<YOUR_KEY>"',
    "OPENAI_API_KEY=sk-" + "x" * 40,
    '"password": "Password must be 8 characters"',
    "postgres://user:password@localhost/db",
    "http://localhost:8080/users/@kim and ssh://git@example.com:22/a",
    "The password is case-sensitive, and the password is SHA-256 hashed.",
    "Forgot your password? The key is consistency. The secret: practise daily.",
    "Authorization: Bearer $TOKEN",
    "max_tokens=4096, token = tokens[12], eos_token='<|end|>'",
    "PWD=/home/kim/shop, bypass=route66, first pass: 2024",
    "task-management-system-for-distributed-teams uses sk-learn-compatible-estimators",
    f"commit {HEX}12345678, cache_key = '{HEX}', key: 123e4567-e89b-12d3-a456-426614174000",
    f"public_key = '{noise(44)}', nextPageToken={noise(30)}",
    "A file that starts with -----BEGIN RSA PRIVATE KEY----- must stay private.",
    "密码是什么？密码：至少8位。密码是MD5加密的，密钥管理很重要",
    "lone \ud800 surrogate",
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("around", ["{}", "is it {}?", "用这个{}试试", 'KEY="{}"', "a\\n{}\\n"])
def test_a_token_goes_wherever_it_stands(kind, token, around):
    assert redact(around.format(token)) == around.format(f"[REDACTED:{kind}]")


@pytest.mark.parametrize("around", PASSWORDS + SENTENCES)
def test_only_the_password_goes(around):
    for password in (WORD, "T1de" + "!p00l#"):
        assert redact(around.format(password)) == around.format("[REDACTED:password]")


@pytest.mark.parametrize("around", PASSWORDS)
def test_a_plain_word_goes_where_it_can_only_be_a_password(around):
    expected = "swordfish" if "--password" in around or "，" in around else "[REDACTED:password]"
    assert redact(around.format("swordfish")) == around.format(expected)


@pytest.mark.parametrize("around", KEYS)
def test_a_key_of_no_known_shape_goes_by_its_name(around):
    for key in (HEX, noise(40)):
        assert redact(around.format(key)) in {around.format(f"[REDACTED:{kind}]") for kind in ("secret", "token")}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", " "])
def test_a_private_key_goes_whole_or_cut_off(newline):
    head, foot = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
    body = newline.join([head, noise(64), noise(63)])
    assert redact(f"see {body}{newline}Ab=={newline}{foot} ok") == "see [REDACTED:private-key] ok"
    assert redact(f"see {body}\nwhy does it fail?") == "see [REDACTED:private-key]\nwhy does it fail?"


@pytest.mark.parametrize("text", PLAIN, ids=range(len(PLAIN)))
def test_prose_code_hashes_and_ids_stay_verbatim(text):
    assert redact(text) == text


PIECES = [
    *("password", "token", "key", "secret", "密码", "是", " is ", "=", ": ", '"', "'", " ", "\n", "\\", "-", ".", "@"),
    *("://", ":", "a", "1", "(", ">", "</", "sk-", "eyJ", "curl ", "-u ", "mysql ", "-p", "Bearer ", "Cookie: a="),
    *("<private>", "</private>", "|", ",", "pin ", "login(", "1234"),
    *("Authorization: ", "-----BEGIN PRIVATE" + " KEY-----", "[REDACTED:password]", WORD, HEX, TOKENS[0][1]),
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once


def cost(text):
    start = time.process_time()
    redact(text)
    return time.process_time() - start


def test_time_is_linear_in_repeated_openings():
    chooser = random.Random(1)
    for unit in [*PIECES, *("".join(chooser.choices(PIECES, k=3)) for _ in range(25))]:
        short, long = (unit * (size // len(unit)) + " " + HEX for size in (4000, 32_000))
        cost(short)
        assert any(cost(long) < 24 * cost(short) + 0.01 for _ in range(3)), unit


def test_no_secret_reaches_any_file(store):
    token = TOKENS[0][1]
    remember(store, chat("a", "2026-03-01", f"user: we use {token} and my password is {WORD}", title=f"key {token}"))
    stored = b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file()).lower()
    assert b"[redacted:api-key]" in stored
    assert token[3:].lower().encode() not in stored
    assert WORD.lower().encode() not in stored


def test_importing_loads_nothing_heavy():
    code = "import sys, palace.pipeline.record.redact; print({'dataclasses', 'logging', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("the door to the vault: my password is {}", "lamp-" + "heron-quilt-frost"),
        ("The passphrase is {}, in that order", "lamp " + "heron quilt frost"),
        ("Its password:\n\n```\n{}\n```", WORD),
        ("| user | password | note |\n|---|---|---|\n| kim | {} | attic |", WORD),
        ("site,login,password\nshop,kim,{}", WORD),
        ("| Password | {} |", WORD),
        ("The PIN for the card is {}.", "73" + "05"),
        ("mail.login(sender, '{}')", WORD),
        ('get(url, auth=("kim", "{}"))', WORD),
        ("mysql://kim:{}@db/shop", "a@b/" + WORD),
        ("https://kim:{}@example.com/@scope/pkg", "a/b@" + WORD),
        ("{} is my password.", WORD),
        ("门禁密码 {}", "73" + "05"),
    ],
)
def test_a_named_secret_goes_however_it_is_laid_out(around, secret):
    assert redact(around.format(secret)) == around.format("[REDACTED:password]")


def test_the_benchmark_finds_no_ordinary_text_destroyed():
    ordinary = tomllib.loads((ROOT / "benchmarks/secrets/development.toml").read_text(encoding="utf-8"))["ordinary"]
    assert [redact(text) for text in ordinary] == ordinary


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private> b <PRIVATE>\ny\n</Private> 丙", "a _ b _ 丙"),
        ("a <private>x <private>y</private> z</private> b", "a _ b"),
        ("a <private>never closed", "a _"),
        ("Done. <private> never closed", "Done. _"),
        ("its start was cut off</private> b", "_ b"),
        ("path: <private>, uid <private> ok <private>x</private>", "path: <private>, uid <private> ok _"),
        ("put it between `<private>` and `</private>`", None),
        ("<private> tags keep text out, as does ssh -i <private> host", None),
    ],
)
def test_private_passages_go_and_mentions_of_the_tag_stay(text, kept):
    assert redact(text) == (text if kept is None else kept.replace("_", "[REDACTED:private]"))
