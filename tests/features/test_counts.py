"""One thing has one count in every command."""

import json
import re

from support import draft, durable, page, write

from vaultkit import Vault

COPY = "{}.sync-conflict-20260101-101500-ABCDEFG.md".format
TANGLE = {
    "vault.yaml": "format: 1\nfolder_rules: {loose: {broken-link: off}}\n",
    "Notes/a.md": page("[[gone]] [[b#none]] %% [[hidden]] %%\n\n- [ ] Fire\n", author='"[[A Writer]]"'),
    "Notes/b.md": "Alone.\n",
    COPY("Notes/a"): "[[gone]]\n\n- [ ] Fire\n",
    COPY("_review/pending"): "- [ ] Promote\n",
    COPY("intake/wabi"): "Other words.\n",
    "loose/c.md": "[[gone]]",
    "templates/Day.md": "[[Yesterday]]\n\n- [ ] Plan\n",
    "intake/wabi.md": draft("Wabi", status="wip"),
    "intake/.observations/o.md": page("Seen.", type="observation"),
    "atlas/concepts/sabi.md": durable(),
    "atlas/concepts/_index.md": "<!-- vault:hub -->\n- [[sabi]]\n- [[left]]\n<!-- /vault:hub -->\n",
}


def counts(vault, out):
    """Each thing's count by every command that gives one."""
    rules = [one.rule for one in vault.check()]
    doctor = {gate.name: gate.figures for gate in vault.doctor.examine().gates}
    status = vault.overview.status()
    vault.overview.report(out, with_private=True)
    html = out.read_text()
    report = json.loads(re.search(r'\{"vault":[^<]*', html)[0])
    drawn = {
        name: int(count.replace(",", ""))
        for name, count in re.findall(r"(broken links|orphans): ([\d,]+)", html)
    }
    return {
        "broken links": {
            sum(rule.startswith("broken") for rule in rules),
            len(vault.links(broken=True)),
            doctor["verification"]["broken_links"],
            drawn.get("broken links", 0),
        },
        "pages": {len(vault.pages()), vault.index().pages, status.pages, doctor["precision"]["pages"]},
        "drafts": {
            len(vault.pages("intake")),
            status.queue.pages,
            doctor["cost"]["drafts"],
            len(report["queue"]),
        },
        "conflicts": {
            rules.count("sync-conflict"),
            status.conflicts,
            doctor["verification"]["sync_conflicts"],
        },
        "orphans": {doctor["verification"]["orphans"], drawn.get("orphans", 0)},
        "tasks": {status.tasks.open, report["status"]["tasks"]["open"]},
    }


def test_the_commands_agree(tmp_path):
    with Vault.open(write(tmp_path / "vault", TANGLE)) as vault:
        found = counts(vault, tmp_path / "report.html")
        assert vault.links(broken=True).notes[0].startswith("not counted as broken: 5 links")
    assert found == {
        "broken links": {3},
        "pages": {5},
        "drafts": {1},
        "conflicts": {3},
        "orphans": {0},
        "tasks": {1},
    }


def test_the_commands_agree_on_a_real_vault(real_copy, tmp_path):
    with Vault.open(real_copy) as vault:
        found = counts(vault, tmp_path / "report.html")
    assert all(len(numbers) == 1 for numbers in found.values()), found
