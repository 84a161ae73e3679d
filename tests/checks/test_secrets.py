import codecs
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.checks.secrets import FINGERPRINT, find_secrets, redact


def noise(size, alphabet=string.ascii_letters + string.digits):
    """Generated, so that no scanner takes this file for a leak."""
    return "".join(random.Random(size).choices(alphabet, k=size))


def pem(body, label="RSA PRIVATE KEY", end=True):
    return f"-----BEGIN {label}-----\n{body}\n" + (f"-----END {label}-----" if end else "")


GITHUB = "ghp_" + noise(36)
SECRETS = [
    ("private key", pem(f"{noise(64)}\n{noise(63)}")),
    ("private key", pem(noise(70), "OPENSSH PRIVATE KEY", end=False)),
    ("private key", pem(f"Version: 2\n\n{noise(64)}", "PGP PRIVATE KEY BLOCK")),
    ("private key", pem(noise(64), "PRIVATE KEY").replace("\n", "\\n")),
    ("private key", pem(noise(64), "PRIVATE KEY", end=False).replace("\n", "\\n")),
    ("private key", pem(noise(64), "EC PRIVATE KEY").replace("\n", "\n> ")),
    ("GitHub token", GITHUB),
    ("GitHub token", f"github_pat_{noise(22)}_{noise(59)}"),
    ("GitHub token", f"https://{GITHUB}@example.com/a.git"),
    ("GitHub token", f"MY_TOKEN_{GITHUB}"),
    ("gitmem token", "gitmem_" + "5e1f09c7ab3d" * 2 + "82d4c6b07f91" * 2),
    ("GitLab token", "glpat-" + noise(20)),
    ("AWS access key", "AKIA" + noise(16, string.ascii_uppercase + "234567")),
    ("AWS secret key", "aws_secret_access_key = " + noise(40)),
    ("AWS secret key", f'AWS_SECRET_ACCESS_KEY="{noise(40)}"'),
    ("AWS secret key", f'"SecretAccessKey": "{noise(40)}"'),
    ("Slack token", f"xoxb-{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}"),
    ("Slack webhook", f"https://hooks.slack.com/services/T{noise(8)}/B{noise(10)}/{noise(24)}"),
    ("OpenAI key", "sk-" + noise(48)),
    ("OpenAI key", "sk-proj-" + noise(156)),
    ("Anthropic key", "sk-ant-api03-" + noise(93)),
    ("Google key", "AIza" + noise(35)),
    ("Stripe key", "sk_live_" + noise(24)),
    ("JWT", f"eyJ{noise(33)}.eyJ{noise(60)}.{noise(43)}"),
    ("JWT", f"Authorization: Bearer eyJ{noise(33)}.eyJ{noise(60)}.{noise(43)}"),
    ("bearer token", "Authorization: Bearer " + noise(32)),
    ("bearer token", "authorization: bearer " + noise(40, "0123456789abcdef")),
    ("password in a URL", f"postgres://app:{noise(16)}@db.internal:5432/app"),
    ("password in a URL", f"redis://:{noise(20)}@10.0.0.4"),
    ("password in a URL", "mysql://root:" + "Xk9$mP2@vL7!" + "@db/app"),
]
HARMLESS = [
    "ghp_" + "x" * 36,
    "ghp_" + "0" * 36,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
    "sk-ant-api03-your-key-goes-right-here",
    "sk-proj-put-the-project-key-in-this-place",
    "xoxb-your-bot-token-from-the-console",
    "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
    "Authorization: Bearer MyAccessTokenFromTheConsole123",
    "Authorization: Bearer $GITMEM_TOKEN",
    "Bearer authentication/authorization is described in RFC 6750.",
    "postgres://user:password@localhost/db",
    "postgres://user:mysecretpassword@localhost/db",
    "postgres://user:password123@localhost/db",
    "postgres://user:my-db-pass@localhost/db",
    "postgres://user:${DB_PASSWORD_2}@localhost/db",
    "postgres://user:<p4ssw0rd>@localhost/db",
    "http://localhost:8080?mail=a1b2c3d4@example.com",
    pem("..."),
    pem("<paste the whole key here>"),
    "Keys start with -----BEGIN RSA PRIVATE KEY----- and are base64.",
    pem(noise(64), "PUBLIC KEY"),
    "risk-" + noise(40),
    "commit " + noise(40, "0123456789abcdef"),
]


@pytest.mark.parametrize(("kind", "text"), SECRETS, ids=[kind for kind, _ in SECRETS])
def test_a_secret_is_found_once_and_redacted(kind, text):
    page = f"# Notes\n\nuse {text}\nafter that, rest\n"
    [secret] = find_secrets(page.encode())
    assert (secret.kind, secret.line) == (kind, 3)
    assert FINGERPRINT.fullmatch(secret.fingerprint)
    assert find_secrets(page.encode(), allow=[secret.fingerprint]) == []
    cleaned = redact(page)
    assert find_secrets(cleaned.encode()) == []
    assert cleaned.startswith("# Notes\n\nuse ")
    assert cleaned.endswith("\nafter that, rest\n")
    assert noise(64) not in cleaned


@pytest.mark.parametrize("text", HARMLESS)
def test_documentation_is_no_secret(text):
    assert find_secrets(text.encode()) == []
    assert redact(text) == text


@pytest.mark.parametrize("secret", [GITHUB, pem(f"{noise(64)}\n{noise(63)}")], ids=["token", "key"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.encode("utf-32"),
        lambda text: text.encode("cp1252"),
        lambda text: text[:6].encode() + text[6:].encode("utf-16-le"),
    ],
)
def test_line_and_fingerprint_do_not_depend_on_how_the_file_is_saved(save, secret):
    text = f"café\n\n{secret}\n"
    assert find_secrets(save(text)) == find_secrets(text.encode()) != []


def test_allowing_one_secret_leaves_the_next():
    data = f"{GITHUB}\ngho_{noise(37)}\n".encode()
    first, second = find_secrets(data)
    assert find_secrets(data, [first.fingerprint]) == [second]
    assert GITHUB[4:12] not in repr(first)


@pytest.mark.parametrize(
    "unit", ["eyJ", "eyJ-", "://a:", "Bearer ", "sk-", "-----BEGIN PRIVATE KEY-----\n", "\\neyJ"]
)
def test_a_large_page_of_near_misses_is_read_through(unit):
    assert find_secrets(unit.encode() * (300_000 // len(unit))) == []


@given(st.text())
def test_redacting_keeps_the_text_around_a_secret(text):
    assert redact(f"{text} {GITHUB} \udcff") == f"{text} [REDACTED] \udcff"
