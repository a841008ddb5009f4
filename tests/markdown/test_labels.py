from itertools import product

import pytest
from support import page

from vaultkit.markdown import fields
from vaultkit.markdown.labels import identity_label, labels_of
from vaultkit.markdown.names import name_key
from vaultkit.markdown.parse import parse


@pytest.mark.parametrize("path", ["a/Ann (Acme).md", "Ann (b) (Acme).MD", "a/sen-no-rikyū.md", "a/★.md"])
def test_labels_give_the_names_that_the_whole_page_does(path):
    for heading, title, aliases, disambiguator in product(
        ["", "# Bo (Acme)\n", "# 1. Background\n", "# Bo (Acme)\n# Kiln\n"],
        [None, "Cy (Acme)", "?"],
        [None, "[Dee, 利休, '']", "Ed, Flo"],
        [None, "Acme"],
    ):
        parsed = parse(
            page(heading, Title=title, type="person", aliases=aliases, disambiguator=disambiguator).encode()
        )
        assert labels_of(parsed).name_keys(path) == set(map(name_key, fields.lookup_names(path, parsed)))


def test_an_address_has_one_label_however_it_is_typed():
    text = page("", Email="[Ann@Example.org]", x_handle="https://x.com/Ann")
    labels = labels_of(parse(text.encode()))
    assert labels.identities == [
        identity_label("email", "mailto:ann@example.org"),
        identity_label("x_handle", "@ann"),
    ]
