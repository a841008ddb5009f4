"""Choosing among files of one name, and among headings of one text."""

from hypothesis import given
from hypothesis import strategies as st

from vaultkit.markdown import resolve
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold, folder_of
from vaultkit.markdown.resolve import Anchors, LinkResolver

PATHS = st.builds(
    lambda folders, name: "/".join([*folders, name]),
    st.lists(st.sampled_from(["a", "A", "b", "ab"]), max_size=3),
    st.sampled_from(["é.md", "É.md", "e\u0301.md"]),
)


@given(st.sets(PATHS), PATHS, PATHS)
def test_a_link_leads_to_the_exact_path_or_else_the_shortest_below_its_own_folder(files, target, origin):
    def rank(path):
        if fold(path) == fold(target):
            return 0, path != target, 0, path
        return 1, not path.startswith(f"{folder_of(origin)}/"), len(path), path

    fitting = [path for path in files if f"/{fold(path)}".endswith(f"/{fold(target)}")]
    assert LinkResolver(files).resolve(target, origin) == min(fitting, key=rank, default=None)


def test_a_link_does_not_look_at_each_namesake(monkeypatch):
    files, folded = [f"topic {number}/index.md" for number in range(200)], []
    monkeypatch.setattr(resolve, "fold", lambda text: folded.append(text) or fold(text))
    resolver = LinkResolver(files)
    assert [resolver.resolve("index", path) for path in files] == files
    assert [resolver.spellings(path) for path in files] == [[path] for path in files]
    assert len(folded) < 20 * len(files)


def test_a_repeated_heading_is_the_first_deeper_one_after_its_parent():
    anchors = Anchors(parse(b"## Monday\n### Notes\n## Tuesday\n## Notes\n### Notes\n## Friday\n"))
    assert [one.line for one in anchors.headings("Monday#Notes")] == [1, 2]
    assert [one.line for one in anchors.headings("Tuesday#Notes")] == [3, 5]
    assert anchors.headings("Friday#Notes") is None
