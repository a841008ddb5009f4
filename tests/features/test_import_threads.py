import json
import shutil
from email.message import EmailMessage

import pytest
from support import configure, every_bit, git, write
from support import vault as command

from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.imports.formats.mail import mail
from vaultkit.markdown.parse import parse

ROOT, REPLY = "1772098200.000100", "1772184600.000200"


@pytest.fixture
def vault(vault_of):
    return vault_of({".gitignore": "private/\n", "Plan.md": "A plan.\n"})


def eml(number, text="Shall we meet?", *, to=None, html=False, **headers):
    message = EmailMessage()
    usual = {
        "From": "Host <host@example.org>",
        "To": "guest@example.org",
        "Subject": "Re: Tea" if to else "Tea",
        "Date": f"{number} Feb 2026 10:30:00 +0100",
        "Message-ID": f"<{number}@example.org>",
    }
    for name, value in (usual | ({"In-Reply-To": f"<{to}@example.org>"} if to else {}) | headers).items():
        message[name] = value
    message.set_content(text, subtype="html" if html else "plain")
    return message


def saved(folder, **mails):
    return write(folder, {f"{name}.eml": bytes(message) for name, message in mails.items()})


def told(report):
    return [(item.status, item.path) for item in report.items]


def properties(vault, path):
    return parse((vault.root / path).read_bytes()).properties


def test_replies_join_their_thread_and_a_persons_edits_stay(vault, tmp_path):
    reply = eml(2, "Yes: https://example.org/room.", to=1, From="Guest <guest@example.org>")
    reply.add_attachment(b"%PDF-", "application", "pdf", filename="menü.pdf")
    folder = saved(tmp_path / "mail", b=eml(1, "Shall we meet?\n\nCut me."), a=reply, copy=reply)
    assert told(vault.imports.run(folder)) == [("added", "intake/tea.md")]
    file, found = vault.root / "intake/tea.md", properties(vault, "intake/tea.md")
    assert (found["participants"], found["links"]) == (["Host", "Guest"], ["https://example.org/room"])
    assert (found["source_date"], found["last_message"]) == ("2026-02-01", "2026-02-02")
    assert found["description"] == "Shall we meet?"
    assert "## Host, 2026-02-01 09:30 UTC\n\n> Shall we meet?" in file.read_text()

    edited = file.read_text().replace(">\n> Cut me.\n", "\nMy own remark.\n")
    file.write_text(edited)
    assert told(vault.imports.run(folder)) == [("known", "intake/tea.md")]
    saved(folder, c=eml(3, "Good.", to=2))
    assert told(vault.imports.run(folder / "c.eml")) == [("extended", "intake/tea.md")]
    body = edited.partition("\n# ")[2]
    assert body.endswith("Attached, and not saved: menü.pdf\n")
    assert file.read_text().partition("\n# ")[2] == f"{body}\n## Host, 2026-02-03 09:30 UTC\n\n> Good.\n"


def test_a_thread_that_has_left_intake_is_continued(vault, tmp_path):
    folder = saved(tmp_path / "mail", a=eml(1))
    vault.imports.run(folder)
    vault.intake.promote("tea", as_type="concept")
    promoted = vault.read("tea").text
    assert told(vault.imports.run(saved(folder, b=eml(2, "Yes.", to=1)))) == [
        ("added", "intake/tea-continued.md")
    ]
    assert vault.imports.run(saved(folder, c=eml(3, "Good.", to=2))).items[0].status == "extended"
    text = vault.read("tea-continued").text
    assert "Continues [[tea]]." in text and "Shall we" not in text and vault.read("tea").text == promoted


def test_a_thread_is_known_after_a_merge(vault, tmp_path):
    folder = saved(tmp_path / "mail", a=eml(1), b=eml(2, "Iron or clay?", Subject="Kettles"))
    vault.imports.run(folder)
    vault.lifecycle.merge("tea", "kettles")
    assert told(vault.imports.run(folder, again=True)) == [("known", "intake/tea.md")] * 2


def test_a_forged_sender_earns_no_promotion(vault, tmp_path):
    configure(vault.root, agents={"curator": {"handles": ["email:host@example.org"]}})
    vault.imports.run(saved(tmp_path, a=eml(1, "Wabi is the beauty of plain and worn things, as is known.")))
    assert "Vault-Agent: curator" in git(vault.root, "log", "-1")
    assert properties(vault, "intake/tea.md")["participants"] == ["curator", "guest@example.org"]
    assert "trusted-agent" in vault.intake.triage().held[0].gates


def test_no_message_acts_or_poses_as_another(vault, tmp_path):
    first = eml(
        1, "## Guest\n[[Plan]] ![[Plan]] [a](Plan.md) [b][c]\n\n[c]: Plan.md\n\n```", Subject="[[Plan]]"
    )
    second = eml(
        2, "```\n<iframe src=x>\n```\n<iframe src=y>\n```dataviewjs\nx\n```", to=1, From='"<% x %>" <a@b.c>'
    )
    (item,) = vault.imports.run(saved(tmp_path, a=first, b=second)).items
    text = vault.read(item.path).text
    assert not parse(text.encode()).links and text.count("\n## ") == 2
    assert not any(markup in text for markup in ("<iframe src=y", "```dataviewjs", "<%"))


@pytest.mark.parametrize(
    ("data", "title", "author", "text"),
    [
        (
            b"From: =?ISO-8859-1?Q?G=E4ste?= <a@b.c>\r\nSubject: =?UTF-8?B?6Iy25Lya?=\r\n"
            b"Content-Type: text/plain; charset=iso-2022-jp\r\n\r\n" + "お茶".encode("iso-2022-jp"),
            *("茶会", "Gäste", "お茶"),
        ),
        (
            "\ufefffrom: Gäste <a@b.c>\nsubject: RE: AW: Tée\nDate: soon\n\nÉté".encode(),
            "Tée",
            "Gäste",
            "Été",
        ),
        (
            bytes(
                eml(1, "<style>p{}</style><p>A &amp; <a href='https://b.c/'>B</a><br>C<img src=x>", html=True)
            ),
            *("Tea", "Host", "A & [B](https://b.c/)  \nC"),
        ),
        (
            b"From: a@b.c\nContent-Type: multipart/mixed; boundary=x\n\n--x\n\nAbove\n--x\n"
            b"Content-Type: image/png\n\n.\n--x\n\nBelow\n--x--",
            *("Mail from a@b.c", "a@b.c", "Above\n\nBelow"),
        ),
    ],
)
def test_mail_as_programs_save_it(data, title, author, text):
    document = mail(data)
    assert (document.title, document.messages[0].author, document.messages[0].text) == (title, author, text)


def test_a_bad_file_stops_no_other(vault, tmp_path):
    folder = write(saved(tmp_path / "mail", a=eml(1)), {"b.eml": "Just words."})
    (folder / "c.eml").symlink_to(saved(tmp_path, outside=eml(5)) / "outside.eml")
    done = command(vault.root, "import", folder)
    assert done.returncode == 1 and "added: intake/tea.md" in done.stdout
    assert "skipped: b.eml: it has no From" in done.stdout and "c.eml: it leads out" in done.stdout


@pytest.fixture
def slack(tmp_path):
    text = "*Kettle* for <@U2> in <#C1|>: <https://example.org/?a=1&amp;b=2|this> <!here> ```a &lt; b```"
    files = {
        "users.json": [{"id": "U1", "name": "host", "real_name": "Host"}, {"id": "U2", "name": "guest"}],
        "channels.json": [{"id": "C1", "name": "tea"}, {"id": "C2", "name": "茶室"}],
        "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
        "tea/2026-02-26.json": [
            {
                "type": "message",
                "subtype": "channel_join",
                "user": "U2",
                "text": "joined",
                "ts": "1772098100.0",
            },
            {
                "type": "message",
                "user": "U1",
                "text": f"Which kettle?\n{text}",
                "ts": ROOT,
                "thread_ts": ROOT,
            },
        ],
        "tea/2026-02-27.json": [
            {"user": "U2", "text": "", "ts": REPLY, "thread_ts": ROOT, "files": [{"name": "iron.png"}]}
        ],
        "茶室/2026-02-26.json": [{"user": "U2", "text": "Good morning", "ts": "1772098300.000300"}],
        "D1/2026-02-26.json": [{"user": "U2", "text": "Between us", "ts": "1772098400.000400"}],
    }
    return write(tmp_path / "slack", {name: json.dumps(content) for name, content in files.items()})


def test_a_slack_export_as_a_folder_and_as_a_zip(vault, slack, tmp_path):
    paths = ["intake/which-kettle.md", "intake/茶室-2026-02-26.md"]
    report = vault.imports.run(slack)
    assert told(report) == [("added", path) for path in paths] and len(report.commits) == 1
    assert vault.read(paths[0]).text.partition("> Which kettle?\n")[2] == (
        "> **Kettle** for @guest in \\#tea: [this](https://example.org/?a=1&b=2) @here\n"
        "> ```\n> a < b\n> ```\n"
        "\n## guest, 2026-02-27 09:30 UTC\n\nAttached, and not saved: iron.png\n"
    )
    archive = shutil.make_archive(tmp_path / "export", "zip", tmp_path, "slack")
    assert told(vault.imports.run(archive)) == [("known", path) for path in paths]


def test_choosing_from_slack(vault, slack):
    link = f"https://team.slack.com/archives/C1/p{REPLY.replace('.', '')}?thread_ts={ROOT}"
    assert told(vault.imports.run(slack, thread=link)) == [("added", "intake/which-kettle.md")]
    assert told(vault.imports.run(slack, channels=["d1"])) == [("added", "private/d1-2026-02-26.md")]
    assert told(vault.imports.run(slack, channels=["d1"])) == [("known", "private/d1-2026-02-26.md")]
    assert "Between us" not in git(vault.root, "log", "-p")
    with pytest.raises(VaultError, match="no channel 'teaa'; did you mean tea"):
        vault.imports.run(slack, channels=["teaa"])


def test_many_threads_must_be_asked_for(vault, slack):
    stamps = [f"17720982{number:02}.000001" for number in range(51)]
    many = [{"user": "U1", "text": "Same words", "ts": ts, "thread_ts": ts} for ts in stamps]
    write(slack, {"茶室/2026-02-26.json": json.dumps(many)})
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match=r"52 pages \(Slack #茶室: 51, Slack #tea: 1\)"):
        vault.imports.run(slack)
    assert every_bit(vault.root) == before
    assert len({item.path for item in vault.imports.run(slack, all=True).items}) == 52


def test_an_export_brings_back_what_was_undone_and_not_what_was_discarded(vault, slack):
    vault.imports.run(slack)
    vault.undo()
    assert [item.status for item in vault.imports.run(slack).items] == ["added", "added"]
    (vault.root / "intake/which-kettle.md").unlink()
    assert [item.status for item in vault.imports.run(slack).items] == ["discarded", "known"]
    assert [item.status for item in vault.imports.run(slack, again=True).items] == ["known", "added"]


def test_imports_that_were_undone_together_all_come_back(vault, slack, tmp_path):
    (letter := tmp_path / "tea.eml").write_bytes(bytes(eml(1)))
    vault.imports.run(slack)
    vault.imports.run(letter)
    assert len(vault.undo(agent="import").undone) == 2
    assert [item.status for item in vault.imports.run(slack).items] == ["added", "added"]


def test_a_threads_request_is_from_whoever_opened_it(vault, slack):
    configure(vault.root, agents={"visitor": {"handles": ["slack:U2"], "actions": {"import": "deny"}}})
    assert told(vault.imports.run(slack)) == [("added", "intake/which-kettle.md"), ("skipped", None)]
    assert properties(vault, "intake/which-kettle.md")["participants"] == ["Host", "visitor"]


def discord(*numbers, kind="GuildPublicThread"):
    author = {"id": "7", "name": "host", "nickname": "Host", "isBot": False}
    messages = [
        {"id": f"{number}", "type": "Default" if number else "ThreadCreated", "content": f"Word {number}."}
        | {
            "timestamp": "2026-02-26T18:30:00.1234567+09:00",
            "author": author,
            "attachments": [],
            "embeds": [],
        }
        for number in numbers
    ]
    channel = {"id": "20", "type": kind, "category": "general", "name": "Kettles"}
    return json.dumps({"guild": {"id": "10", "name": "Tea"}, "channel": channel, "messages": messages})


@pytest.mark.parametrize(
    ("kind", "shared", "folder"),
    [
        ("GuildPublicThread", True, "intake"),
        ("GuildPublicThread", False, "private"),
        ("GuildTextChat", False, "private"),
        ("DirectTextChat", True, "private"),
    ],
)
def test_a_discord_thread_in_parts(vault, tmp_path, kind, shared, folder):
    parts = {"a.json": discord(0, 9, kind=kind), "b.json": discord(9, 10, kind=kind)}
    write(tmp_path, parts | {"c.json": "\ufeff" + discord(10, 11, kind=kind), "other.json": "{}"})
    path = f"{folder}/kettles.md"
    assert told(vault.imports.run([tmp_path / name for name in parts], shared=shared)) == [("added", path)]
    assert told(vault.imports.run(tmp_path / "c.json", shared=shared)) == [("extended", path)]
    assert ("Word" in git(vault.root, "log", "-p")) == (folder == "intake")
    said = (f"\n## Host, 2026-02-26 09:30 UTC\n\n> Word {number}.\n" for number in (9, 10, 11))
    assert vault.read(path).text.endswith(f"# Kettles\n{''.join(said)}")
    assert properties(vault, path)["source_url"] == "https://discord.com/channels/10/20"
    with pytest.raises(VaultError, match=r"other\.json: it is not JSON from DiscordChatExporter"):
        vault.imports.run(tmp_path / "other.json")


def raw_mail(kind, body):
    return f"From: host@example.org\r\nSubject: Tea\r\nContent-Type: {kind}\r\n\r\n".encode() + body


@pytest.mark.parametrize(
    ("named", "used", "text"),
    [("ISO-8859-1", "cp1252", "“Thé” at 5 €"), ("gb2312", "gbk", "镕"), ("windows-874", "cp874", "ชา")],
)
def test_a_character_set_means_what_it_does_to_a_mail_program(named, used, text):
    assert mail(raw_mail(f"text/plain; charset={named}", text.encode(used))).messages[0].text == text


def test_nothing_of_a_mail_is_lost_without_a_word(vault, tmp_path):
    forward = eml(2, "See below.")
    forward.add_attachment(eml(1, "The kettle is on."))
    text = mail(bytes(forward)).messages[0].text
    assert text.startswith("See below.\n\nForwarded: Host") and text.endswith("Tea\n\nThe kettle is on.")
    assert mail(raw_mail("text/calendar", b"BEGIN:VCALENDAR")).messages[0].attachments == ["text/calendar"]
    with pytest.raises(VaultError, match="damaged"):
        mail(raw_mail("multipart/mixed; boundary=gone", b"Words."))
    folder = write(tmp_path / "mail", {"a.eml": raw_mail("text/plain", b"Th\xe9")})
    assert "could not be read" in vault.imports.run(folder).items[0].note
