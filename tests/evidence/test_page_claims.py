"""Which sentences of a page are claims, and which citations cover each."""

import pytest

from vaultkit.evidence.claims import read_claims

A, B = "Anna fired the kiln.", "Two bowls cracked."


def found(text):
    return [(one.line, one.text, [*map(str, one.references)]) for one in read_claims(text.encode())]


@pytest.mark.parametrize(("start", "eol"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# T\n\n{A}\n{B} [Source: [[log]]]\n", [(3, A, ["log"]), (4, B, ["log"])]),
        (f"{A} [Source: [[x#H]]] {B} [Source: [[y#^b]]]", [(1, A, ["x#H"]), (1, B, ["y#^b"])]),
        (f"{A}[Source: J. Quill. Notes, [[x]]] {B} [Source: me]", [(1, A, ["x"]), (1, B, [])]),
        (f"{A[:-1]} [Source: [[x]]]. {B}", [(1, A, ["x"]), (1, B, ["x"])]),
        (
            f"{A}[^1][^N]\n\n[^1]: [p](a%20b.pdf#page=2)\n[^n]: https://e.org/a.",
            [(1, A, ["a b.pdf#page=2", "https://e.org/a"])],
        ),
        (f"> [!note] It is a title.\n> {A}\n>\n> - {B} [Source: [[x]]]\n", [(2, A, []), (4, B, ["x"])]),
        (f"{A}^[See [[x]].] {B}^[In [[y]]]", [(1, A, ["x"]), (1, B, ["y"])]),
        (f"{A} [2]\n\n## References\n\n1. [[x]]\n2. [[y]]\n", [(1, A, ["y"])]),
        (f"{A}\n\n- {B}\n\n[Source: [[x]]]\n\n[Source: [[y]]]\n", [(1, A, ["x", "y"]), (3, B, ["x", "y"])]),
        (f"{A}\n\n[Source: [[x]]]\n\n{B}\n\n[Source: [[y]]]\n", [(1, A, ["x"]), (5, B, ["y"])]),
        (f"~~{A}~~ {B[:4]}~~red ~ {B}~~ {B[4:]} [Source: [[x]]]", [(1, B, ["x"])]),
        ('Quill and Co. Ltd call him "Mr. Kiln".', [(1, 'Quill and Co. Ltd call him "Mr. Kiln".', [])]),
        (f"{A}\n\n## H\n\n{B}\n\n[Source: [[x]]]\n", [(1, A, []), (5, B, ["x"])]),
        (f"- {A} [Source: [[x]]]\n- {B}\n", [(1, A, ["x"]), (2, B, [])]),
        (f"1. {A}\n2. {B} [Source: [[x]]]\n", [(1, A, ["x"]), (2, B, ["x"])]),
        (f"A\n\n---\n## Timeline\n- **2026-03-01** | {A} [Source: [[x]]]\n", [(5, A, ["x"])]),
        ("[[people/anna|Anna]] fired **the** [kiln](https://e.org). ^id\n", [(1, A, [])]),
        (
            "窯は千二百度に達した。茶碗が二つ割れた。[Source: [[窯]]]",
            [(1, "窯は千二百度に達した。", ["窯"]), (1, "茶碗が二つ割れた。", ["窯"])],
        ),
    ],
)
def test_each_sentence_has_its_line_and_its_own_sources(text, expected, start, eol):
    assert found(start + text.replace("\n", eol)) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"---\ndescription: {A}\n---\n",
        f"# {A}\n",
        f"```\n{A}\n```\n",
        f"- [ ] {A}\n",
        f"> {A}\n",
        f"> [!quote]\n> {A}\n",
        f"```\n> [!note]\n> {A}\n```\n",
        f"%%{A}%%\n",
        f"- ~~{A}~~ [Source: [[x]]]\n",
        f"<!-- vault:x -->\n{A}\n<!-- /vault:x -->\n",
        "Did Anna fire the kiln? [Source: [[x]]]\n",
        "See also [[x]] and [[y]].\n",
        "",
    ],
)
def test_what_is_no_claim(text):
    assert found(text) == []
