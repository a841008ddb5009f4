"""Heuristics for whether a heading is a page's title, and whether a file name was auto-generated."""

import re
from collections.abc import Iterable

from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import fold
from vaultkit.markdown.patterns import lazy_pattern

# Headings that open a section, as `name_key` normalizes them.
_SECTION_WORDS = """
about about_her about_him about_them abstract agenda background basics bio biography career contact content
contents context definition description details early_life executive_summary facts general goal goals
highlights history ideas info information ingredients intro introduction key_facts key_ideas key_points
key_takeaways links log metadata my_notes my_thoughts note notes origin origins overview profile purpose
questions quotes references related resources sources summary synopsis table_of_contents takeaways tasks
thoughts timeline tl_dr tldr to_do todo usage what_it_is
einleitung hintergrund notizen uberblick ubersicht zusammenfassung apercu contexte resume antecedentes
contexto introduccion notas resumen resumo
введение заметки обзор описание はじめに まとめ メモ 摘要 概要 概述 目次 简介 経歴 背景 개요 배경
요약
"""
_SECTIONS = frozenset(word.replace("_", " ") for word in _SECTION_WORDS.split())
# What editors call a new note, in the languages that Obsidian is most used in.
_UNTITLED = lazy_pattern(
    r"(?:untitled(?: note| document)?|new (?:note|file|document)|note|draft|unbenannt|sans titre|sin titulo"
    r"|sem titulo|senza (?:nome|titolo)|naamloos|без названия"
    r"|無題(?:のファイル)?|未命名|무제(?: 파일)?)(?: ?\d+)*"
)
_DATED = lazy_pattern(r"(?:19|20)\d\d([-._]?)[01]\d\1[0-3]\d|\d{10,14}(?!\d)")
_HASHED = lazy_pattern(r"(?:^|[-_ ])(?=[a-f]*\d)([0-9a-f]{6,64})\Z")


def is_generated(stem: str, title: str, agents: Iterable[str] = ()) -> bool:
    """Whether a program made a file name up, so that the title should replace it."""
    if name_key(stem) == (title_key := name_key(title)):
        return False
    if is_untitled(stem) or _DATED.match(stem):
        return True
    if hashed := _HASHED.search(stem):
        rest = name_key(stem[: hashed.start()])
        # Digits alone may be a part number, unless they only trail the title.
        if not hashed[1].isdigit() or (rest and title_key.startswith(rest) and hashed[1] not in title):
            return True
    return any(
        re.match(rf"{re.escape(agent)}(?:[-_]| - )", stem, re.IGNORECASE)
        and not title_key.startswith(name_key(agent))
        for agent in agents
    )


def is_untitled(name: str) -> bool:
    """Whether the name is an editor's default for a new note, such as `Untitled 2`."""
    return bool(_UNTITLED.fullmatch(name_key(name)))


def heading_title(stem: str, page: Page) -> str:
    """Return the page's opening heading, or "" if it only opens a section."""
    return "" if is_section(stem, page.opening_heading, has_peers(page)) else page.opening_heading


def has_peers(page: Page) -> bool:
    """Whether the page has several level-1 headings."""
    return bool(page.opening_heading) and sum(heading.level == 1 for heading in page.headings) > 1


def is_section(stem: str, heading: str, peers: bool) -> bool:
    """Whether an opening heading is a section's: by its words, or as one of several below another name."""
    if not (stem and heading):
        return False
    if is_section_name(heading):
        return _chosen_words(stem) not in ([], name_key(heading).split())
    return peers and names_otherwise(stem, heading)


def is_section_name(heading: str) -> bool:
    return len(heading) < 30 and name_key(heading).lstrip("0123456789 ") in _SECTIONS


def names_otherwise(stem: str, heading: str) -> bool:
    """Whether a file name reads like a title, and has no word in common with the heading."""
    is_slug = stem.isascii() and stem == stem.lower() and " " not in stem
    words, others = [] if is_slug else _chosen_words(stem), name_key(heading).split()
    shorter, longer = sorted(("".join(words), "".join(others)), key=len)  # "Chawans", "LenaPark", "利休"
    return shorter not in longer and set(words).isdisjoint(others)


def _chosen_words(stem: str) -> list[str]:
    """Return the words of a file name, without its numbers, its hash and "Untitled"."""
    words = [word for word in name_key(_HASHED.sub("", stem)).split() if not word.isdigit()]
    return [] if is_untitled(" ".join(words)) else words


def title_term(title: str) -> str:
    """Return the index term for a title."""
    return f"//title/{fold(' '.join(title.split()))}"
