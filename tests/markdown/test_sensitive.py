import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.secrets import personal_data, redact, secrets

RANDOM = "q7Zr2Kx9Lm" + "4Tb8Wc1Nv6" + "Hd3Jf5Gs0P" + "yE7uA2iO9k" + "R4tY6wQ8zX"
HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "value", "kind"),
    [
        ("id {}.", "AKIA" + "Q7ZR2KX4LM5TB3WC", "AWS"),
        ("鍵は{}です", "ghp_" + RANDOM[:36], "GitHub"),
        ('"a\\n{}"', "glpat-" + RANDOM[:20], "GitLab"),
        ("OPENAI_API_KEY={}", "sk-proj-" + RANDOM, "OpenAI"),
        ("`{}`", "sk-ant-api03-" + RANDOM, "Anthropic"),
        ("https://example.org/?key={}&a", "AIza" + RANDOM[:35], "Google"),
        ("{}", "xoxb-" + "1234567890-" + RANDOM[:24], "Slack"),
        ("{}", "sk_live_" + RANDOM[:24], "Stripe"),
        ("\0{}\0", "hf_" + RANDOM[:34], "Hugging Face"),
        ("{}", "npm_" + RANDOM[:36], "npm"),
        ("{}", "gsk_" + RANDOM, "Groq"),
        ("{}", "pplx-" + RANDOM, "Perplexity"),
        ("Bearer {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", "web token"),
        ("{}", f"{HEADER}\r\n{RANDOM}\r\n{RANDOM}", "private key"),
        ('"{}"', f"{HEADER}\\n{RANDOM}\\n{RANDOM}", "private key"),
        ("postgres://ann:{}@db.example.org/a", "hunter" + "22", "URL"),
        ('{{"apiKey": "{}"}}', RANDOM[:32], "API key"),
        ("aws_secret_access_key = {}", RANDOM[:20] + "/" + RANDOM[20:39], "API key"),
        ("token: {}", "9f86d081884c7d65" + "9a2feaa0c55ad015", "token"),
        ("**Password:** {}", "Xk9$mP2!" + "vL7q", "password"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_secret_is_named_by_kind_and_redacted(template, value, kind):
    text = "one\r\ntwo\n" + template.format(value)
    [spot] = secrets(text.encode())
    assert (spot.line, kind in spot.what) == (3, True)
    assert redact(text) == text.replace(value, "[secret]")
    assert secrets(b"\n" + text.encode())[0].key == spot.key


def test_escaping_a_url_does_not_hide_its_password():
    assert secrets(escape_markdown("https://ann:" + "hunter22@example.org").encode())


@pytest.mark.parametrize(
    "text",
    [
        "sk-" + "x" * 48,
        "ghp_" + "X" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "sk-ant-" + "api03-put-the-real-key-in-here",
        "task-" + RANDOM,
        "https://user:password@example.org postgres://postgres:postgres@localhost",
        "https://ann:<password>@example.org https://ann:${TOKEN}@example.org https://ann:$PASS@example.org",
        "https://example.org:8080/@ann https://example.org:443?to=a@example.org",
        "api_key = os.environ.get('OPENAI_API_KEY')",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "secret: my-app-tls-certificate-2024",
        "password: correctHorseBattery2",
        "token = response2.data.accessToken",
        "secret: 2026-02-26T10.00.00Z",
        f"https://example.org/a.png?alt=media&token={RANDOM}",
        f"public_key: {RANDOM}",
        f"next_page_token: {RANDOM}",
        f"{HEADER}\n...\n",
    ],
    ids=lambda text: text[:24],
)
def test_placeholders_and_talk_about_secrets_are_none(text):
    assert secrets(text.encode()) == ()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Card 4111 1111 " + "1111 1111.", "card"),
        ("card:5555555555" + "554444", "card"),
        ("3782-822463-" + "10005", "card"),
        ("4111 1111 " + "1111 1111 12/28", "card"),
        ("SSN 536-22-" + "1234", "Social Security"),
        ("GB82 WEST 1234 " + "5698 7654 32", "IBAN"),
        ("DE89370400" + "440532013000,", "IBAN"),
        ("BE68 5390 " + "0754 7034 EUR", "IBAN"),
        ("11010519491231" + "002X", "Chinese"),
    ],
)
def test_personal_numbers_are_found(text, kind):
    [spot] = personal_data(f"2026\n{text}\n".encode())
    assert (spot.line, kind in spot.what) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112",
        "GB83 WEST 1234 5698 7654 32",
        "1234567890123456785 978-0-306-40615-7 20260226100007 1772100000000 000-12-3456 555-123-4567",
        "https://example.org/a/4111111111111111 https://example.org/a,4111111111111111",
        "0.4111111111111111 4111111111111111.png",
    ],
)
def test_other_numbers_are_not_personal(text):
    assert personal_data(text.encode()) == ()


@given(st.binary(max_size=30), st.binary(max_size=30))
def test_a_secret_is_found_amid_any_bytes(before, after):
    data = before + f" ghp_{RANDOM[:36]} ".encode() + after
    assert "a GitHub token" in [spot.what for spot in secrets(data) + personal_data(data)]


def test_real_vaults_raise_no_alarm(real_vault):
    for file in real_vault.rglob("*.md"):
        assert secrets(file.read_bytes()) + personal_data(file.read_bytes()) == (), file
