from base64 import b64encode
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.secrets import personal_data, redact, secrets

RANDOM = "q7Zr2Kx9Lm" + "4Tb8Wc1Nv6" + "Hd3Jf5Gs0P" + "yE7uA2iO9k" + "R4tY6wQ8zX"
HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
HEX = sha256(b"kiln").hexdigest()
SLACK = "https://hooks." + "slack.com/services/T04KQ7ZR2/B05LM5TB3/"


def basic(login):
    return b64encode(login.encode()).decode()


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
        ("The wifi password is {}.", RANDOM[:14], "password"),
        ("psql --password {}", RANDOM[:14], "password"),
        ("mysql -u root -p{} shop", "hunter" + "22", "mysql"),
        ("| API key | {} |", RANDOM[:32], "API key"),
        ("https://{}@github.com/a/b", HEX[:40], "token in a URL"),
        ("https://a.example.org/c?sv=2022&sp=rw&sig={}", RANDOM[:43], "Azure"),
        ("DB_PASS={}", RANDOM[:14], "password"),
        ("https://example.org/v4?private_token={}", RANDOM[:24], "token"),
        ("https://api.telegram.org/bot{}/getMe", "7203918465:A" + "A" + RANDOM[:33], "Telegram"),
        ("{}", f"MT{RANDOM[:24]}.{RANDOM[:6]}.{RANDOM[:38]}", "Discord"),
        ("{}", "abc8" + "Q~" + RANDOM[:34], "Entra"),
        ("{}", HEX[:32] + "-us21", "Mailchimp"),
        ("{}", f"pat{RANDOM[:14]}.{HEX}", "Airtable"),
        ("{}", "dckr_" + "pat_" + RANDOM[:27], "Docker"),
        ("{}", "ATATT" + "3" + RANDOM * 3 + "=4F", "Atlassian"),
        ("{}", "SK" + HEX[:32], "Twilio"),
        ("{}", f"Private-Lines: 2\n{RANDOM}\n{RANDOM[:8]}", "private key"),
        (SLACK + "{}", RANDOM[:24], "Slack webhook"),
        ("[a](https://discord.com/api/webhooks/1187203918465/{})", RANDOM + RANDOM[:18], "Discord webhook"),
        ("https://a.webhook.office.com/b/IncomingWebhook/{}", f"{HEX[:32]}/{HEX[:36]}", "Teams"),
        ("https://a.logic.azure.com/triggers/manual/paths/invoke?sv=1&sig={}", RANDOM[:43], "Azure"),
        ("https://maker.ifttt.com/trigger/door/with/key/{}", RANDOM[:22], "IFTTT"),
        ("https://hooks." + "zapier.com/hooks/catch/8203918/{}/", "b7" + "kx2qz", "Zapier"),
        ("https://chat.example.org/hooks/{}", RANDOM[:26].lower(), "webhook"),
        ("curl -H 'Authorization: Bearer {}'", RANDOM[:32], "bearer"),
        ('{{"Authorization": "Token {}"}}', HEX[:40], "authorization"),
        ("Send bearer {}", "qZrKxLmTbWcNvHdJfGsPyEuA", "bearer"),
        ("Authorization: Basic {}", basic("ann:hunter" + "22"), "basic"),
        ('{{"auth": "{}"}}', basic("ann:" + RANDOM[:9]), "basic"),
        ("curl -s \\\n -u ann:{} https://example.org", "hunter" + "22", "curl"),
        ("Server=db;Uid=app;Pwd={};", "Summer" + "2026!", "connection"),
        ("Driver={{SQL}};PWD={{{}}}", RANDOM[:18], "connection"),
        ("Password={};Data Source=db", "hunter" + "22", "connection"),
        ("host=db dbname=shop password={}", "hunter" + "22", "connection"),
        ("jdbc:mysql://db/shop?user=app&password={}&ssl=true", "hunter" + "22", "connection"),
        ("postgres://app:{}@db/shop", "hunter" + "#22", "URL"),
        ("Passwort: {}", RANDOM[:6] + "&" + RANDOM[6:14], "password"),
        ("https://example.org/?api_key={}&page=2", HEX[:32], "API key"),
        ("DD_APP_KEY={}", HEX[:40], "API key"),
        ("{}", "key-" + HEX[:32], "Mailgun"),
        ("{}", f"sk.eyJ{RANDOM}.{RANDOM[:22]}", "Mapbox"),
        ("otpauth://totp/Shop?secret={}&issuer=Shop", RANDOM[:32].upper(), "two-factor"),
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={}", HEX[:36], "WeCom"),
        ("app:{}@tcp(db:3306)/shop", "hunter" + "22", "connection"),
        ("smtp://ann@example.org:{}@mail.example.org", "hunter" + "22", "URL"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_secret_is_named_by_kind_and_redacted(template, value, kind):
    text = "one\r\ntwo\n" + template.format(value)
    [spot] = secrets(text.encode())
    assert (spot.line, kind in spot.what) == (text.partition(value)[0].count("\n") + 1, True)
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
        "http://localhost:8080,ann@example.org http://localhost:8080#ann@example.org",
        f"csrf_token: {RANDOM}",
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
        f"docker://alpine:3.19@sha256:{HEX} oci://example.org:5000/a:1@sha512:{HEX}",
        f"commit {HEX[:40]}, sha256:{HEX}, https://example.org/a/hooks/blob/{HEX[:40]}/use.js",
        "password: $2b$12$" + RANDOM,
        "secret: sha256-" + RANDOM,
        SLACK + "X" * 24,
        "https://discord.com/api/webhooks/123/WEBHOOK_TOKEN https://example.org/webhook/how-to-set-up-in-2026",
        "Authorization: Bearer YOUR_ACCESS_TOKEN, Bearer $TOKEN, the bearer of-extraordinarily-bad-news",
        f"Authorization: Basic {basic('Aladdin:open sesame')} or Basic {basic('username:password')}",
        f"https://a.example.org/c.png?sp=r&sig={RANDOM} https://{HEX[:32]}@o1.ingest.sentry.io/2",
        "A basic understanding of basic authentication",
        "curl -u user:password https://example.org; curl -u ann:$PASS x; curl x | docker run -u 1000"
        + ":1001",
        "Server=db;Uid=app;Pwd=<password>; Server=db;Password=myPassword; Server=db;Pwd={0};",
        "Server=db;Pwd=${DB_PASS}; Server=db;Pwd={dbLogin}; Server=db;Pwd=********;",
        "connect(host=host, dbname=name, password=settings.db_login)",
        f"https://zoom.us/j/91650893242?pwd={RANDOM[:32]}",
        "PWD=/home/ann2/k8s/v1beta3",
        "sk_test_" + "4eC39HqLyjWD" + "arjtT1zdp7dc",
        f"https://example.org/tiles?access_token=pk.{RANDOM}",
        "The bot posts to chat 7203918465:09 and keeps pattern_matching_for_beginners.md",
    ],
    ids=lambda text: text[:24],
)
def test_placeholders_and_talk_about_secrets_are_none(text):
    assert secrets(text.encode()) == ()


@pytest.mark.parametrize(
    "blank",
    [
        "PASSWORD_HERE",
        "REPLACE_ME",
        "replace-me",
        "InsertPasswordHere",
        "mysecretpassword",
        "__DB_PASS__",
        "TODO",
        "%s",
        "%(pw)s",
        "%3Cpassword%3E",
        "$DB_PASS2",
        "$env:Pass",
        "changeit",
        *["PASSWORD1", "DB_PASSWORD2", "GITHUBTOKEN", "urlencodedpassword", "contraseña", "glpat-xxxx"],
        "enter-the-db-password",
    ],
)
def test_a_blank_to_fill_in_is_no_password(blank):
    for template in ("postgres://app:{}@db/shop", "Server=db;Pwd={};", "curl -u app:{} example.org"):
        assert secrets(template.format(blank).encode()) == ()
        assert secrets(template.format(RANDOM[:9]).encode())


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
