"""How much of a source reaches the vault."""

import re
from collections import Counter
from html import escape, unescape
from html.parser import HTMLParser
from pathlib import Path

from markdown_it import MarkdownIt
from support import page

from quality import data
from quality.data import vault_of
from vaultkit.features.imports.conversion.captions import clock
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.turns import Turn, read_turns, write_turn

# What each layout starts with, and how it writes a turn.
LAYOUTS = {
    "zoom.vtt": ("WEBVTT\n\n", "{number}\n{start}.000 --> {end}.000\n{speaker}: {escaped}\n\n"),
    "teams.vtt": ("WEBVTT\n\n", "{start}.000 --> {end}.000\n<v {speaker}>{escaped}</v>\n\n"),
    "meet.srt": ("", "{number}\n{start},000 --> {end},000\n({speaker})\n{text}\n\n"),
    "lines.txt": ("", "{speaker}: {text}\n"),
    "headings.txt": ("", "{speaker}   {start}\n{text}\n\n"),
}
# What the nine meetings of QMSum speak of.
TOPICS = {
    "concept": "remote control, speech recognition, battery, scroll wheel, mental spaces, echo cancellation, "
    "Aurora, teletext, transcription",
    "organization": "IBM, DARPA, SRI",
}


def _words(text):
    return re.findall(r"[^\W_]+", text)


def _imported(name, content):
    """Return the body of the draft that a file becomes in an empty vault."""
    with vault_of({f".given/{name}": content}, in_git=True) as vault:
        (item,) = vault.imports.run(vault.root / ".given" / name).items
        draft = (vault.root / item.path).read_bytes()
    return draft[read_frontmatter(draft).body_start :].decode()


class _Shown(HTMLParser):
    """The words of a page's `main` element, or else of all that a browser shows."""

    UNSHOWN = frozenset({"head", "script", "style", "template", "noscript", "svg"})
    INLINE = frozenset({"a", "b", "code", "em", "i", "span", "strong", "tt"})

    def __init__(self, markup):
        super().__init__()
        self._hidden, self._text = Counter(), []
        main = re.search(r"(?is)<main\b.*</main>", markup)
        self.feed(main[0] if main else markup)
        self.words = Counter(_words("".join(self._text)))

    def handle_starttag(self, tag, _):
        self._pass(tag, 1)

    def handle_endtag(self, tag):
        self._pass(tag, -1)

    def _pass(self, tag, step):
        self._hidden[tag] += step * (tag in self.UNSHOWN)
        self._text.append("" if tag in self.INLINE else " ")

    def handle_data(self, text):
        self._text.append("" if +self._hidden else text)


def html(folders: list[Path], every: int = 1):
    """Import the saved web pages in some folders, and count the words that the rendered drafts still have."""
    files = [file for folder in folders for file in sorted(folder.rglob("*.html"))][::every]
    render, words, kept = MarkdownIt().enable(["table", "strikethrough"]).render, 0, 0
    for file in files:
        given = _Shown(file.read_text(encoding="utf-8", errors="replace")).words
        words += given.total()
        kept += (given & _Shown(render(_imported(file.name, file.read_bytes()))).words).total()
    return {"pages": len(files), "words": words, "kept": kept / words}


def transcripts(qmsum: Path, every: int = 1):
    """Import QMSum's meetings in five layouts, and count the words that stay under their speakers."""

    def spoken(turns):
        return Counter((speaker, word) for speaker, text in turns for word in _words(text))

    words, kept = 0, Counter()
    for meeting in data.qmsum(qmsum)[::every]:
        turns = [(speaker, text) for speaker, text in meeting if text.strip()]
        words += spoken(turns).total()
        for name in LAYOUTS:
            read = read_turns(_imported(name, _written(turns, *LAYOUTS[name])))
            kept[name] += (spoken(turns) & spoken((one.speaker, unescape(one.text)) for one in read)).total()
    return {name: f"{count:,} of {words:,} words" for name, count in kept.items()}


def _written(turns, opening, layout):
    return opening + "".join(
        layout.format(
            number=n + 1,
            start=clock(4 * n),
            end=clock(4 * n + 4),
            speaker=who,
            text=text,
            escaped=escape(text, False),
        )
        for n, (who, text) in enumerate(turns)
    )


def absorb(qmsum: Path):
    """List what `vault absorb` takes from QMSum's meetings, with a page for each speaker and topic."""
    meetings, notes = data.qmsum(qmsum), {}
    types = {speaker: "person" for turns in meetings for speaker, _ in turns}
    types |= {name: type for type, names in TOPICS.items() for name in names.split(", ")}
    for number, turns in enumerate(meetings):
        body = "\n\n".join(write_turn(Turn(speaker, escape_markdown(text))) for speaker, text in turns)
        notes[f"intake/meeting-{number}.md"] = page(f"{body}\n", type="meeting-extract", date="2026-03-02")
    pages = {f"atlas/{name}.md": page(f"# {name}\n", type=type) for name, type in types.items()}
    with vault_of(pages | notes) as vault:
        results = [vault.absorb(path) for path in notes]
    taken = {
        "entries": [f"{one.page}: {one.quote}" for result in results for one in result.entries],
        "drafts": [one.name for result in results for one in result.drafts],
        "tasks": [f"{one.owner}: {one.text}" for result in results for one in result.tasks],
        "decisions": [one.quote for result in results for one in result.decisions],
    }
    return {name: "\n  ".join([str(len(own)), *own]) for name, own in taken.items()}
