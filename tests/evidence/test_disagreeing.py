"""Which statements about one subject can't both be true. The pairs are model-labelled."""

from datetime import date

import pytest

from vaultkit.evidence.disagreeing import disagreement, sieve, topics, yields_only_to_denial
from vaultkit.evidence.statements import Statement
from vaultkit.evidence.terms import may_deny

NAMES = ("Acme",)


def said(text, day=None, *, entry=False, page="Acme"):
    return Statement(text, page, day and date.fromisoformat(day), entry)


@pytest.mark.parametrize(
    ("own", "elsewhere", "difference"),
    [
        ("It was founded in 2011.", "Acme was founded in 2014.", "2011 or 2014"),
        ("Founded in 2011, Acme makes kilns.", "Lena founded Acme in 2014.", "2011 or 2014"),
        ("The company was established in Oslo in 2011.", "Acme was founded in 2014 by Lena.", "2011 or 2014"),
        ("Acme was founded by Lena Park.", "In 2011, Acme was founded by Tom Reed.", "Lena Park or Tom Reed"),
        ("Acme has 40 employees.", "Acme has 90 employees, which is a lot.", "40 or 90"),
        ("Acme is based in Oslo.", "Acme is based in Lisbon.", "Oslo or Lisbon"),
        ("The CEO is Lena Park.", "Tom Reed is the CEO of Acme.", "Lena Park or Tom Reed"),
        ("Acme sells glazes.", "Acme does not sell glazes.", "one denies the other"),
        ("Acme first appeared in 1605.", "Acme first appeared in 1987.", "1605 or 1987"),
        ("Acme first appeared in Mino in 1605.", "Acme was invented in 1987 by Elvis.", "1605 or 1987"),
        ("Acme is a kiln maker founded in 2011.", "I read that Acme was founded in 2014.", "2011 or 2014"),
        (
            "Acme, a kiln maker, was founded in 2011.",
            "According to Tom, Acme was founded in 2014.",
            "2011 or 2014",
        ),
        ("Acme (born 1970) is a potter.", "Acme was born in 1975.", "1970 or 1975"),
        ("Acme employs 40 people.", "Acme has 90 employees.", "40 or 90"),
        ("Acme has a budget of $40.", "The budget for Acme is $65.", "$40 or $65"),
        ("Acme is in Oslo.", "Acme has its headquarters in Lisbon.", "Oslo or Lisbon"),
        ("Acme raised $2 in its seed round.", "Acme raised $5 in its seed round.", "$2 or $5"),
        ("Acme was designed by Lena.", "Acme was designed by Tom.", "Lena or Tom"),
        ("Acme wurde 2011 gegründet.", "Acme wurde 2014 gegründet.", "2011 or 2014"),
        ("Acmeの従業員は40人です。", "Acmeの従業員は90人です。", "40 or 90"),
        ("Acme was founded in 2011.", "Acme was founded in March 2011 by Lena.", ""),
        ("Acme was founded by Lena.", "Acme was founded by Lena Park.", ""),
        ("Acme has 48 employees.", "Acme has about 50 employees.", ""),
        ("Acme was founded in 2011.", "Beta, a rival of Acme, was founded in 2014.", ""),
        ("Acme was founded in 2011.", "Beta was founded in 2014.", ""),
        ("Acme is a branch of Beta, founded in 2011.", "Acme was founded in 2014.", ""),
        ("Acme is based in Oslo.", "Acme is based in Norway.", ""),
        ("Acme was based in Oslo.", "Acme was based in Lisbon.", ""),
        ("Acme was led by Lena.", "Acme was led by Tom.", ""),
        ("Acme had 40 employees.", "Acme had 90 employees.", ""),
        ("Acme paid 40 dollars.", "Acme paid 90 dollars.", ""),
        ("Acme works on Apollo.", "Acme works on Gemini.", ""),
        ("Acme is a director of Beta.", "Acme is a director of Hooli.", ""),
        ("Acme opened an office in 2019.", "Acme opened an office in 2022.", ""),
        ("Acme appeared in Vogue in 2019.", "Acme appeared in Elle in 2022.", ""),
        ("Acme sells to Spain.", "Acme sells to Norway.", ""),
        ("Acme won a prize in 2019.", "Acme won a prize in 2021.", ""),
        ("Acme has 40 employees in Oslo.", "Acme has 90 employees in Lisbon.", ""),
        ("Acme ships version 2 to testers.", "Acme ships version 3 to testers.", ""),
        ("Acme has 40 employees.", "If it grows, Acme has 90 employees.", ""),
        ("In 2019 Acme had 40 employees.", "In 2024 Acme had 90 employees.", ""),
        ("Acme had 40 employees.", "Acme has 90 employees.", ""),
        ("Acme is based in Oslo.", "Acme is now based in Lisbon.", ""),
        ("Acme sells glazes.", "Acme no longer sells glazes.", ""),
    ],
)
def test_two_statements_of_one_time(own, elsewhere, difference):
    one, other = said(own), said(elsewhere, page="Notes")
    assert disagreement(one, other, NAMES) == difference
    assert bool(disagreement(other, one, NAMES)) == bool(difference)
    shared = topics(one, NAMES) & topics(other, NAMES)
    assert shared or not difference
    if difference and not may_deny(elsewhere.lower()):
        assert not all(yields_only_to_denial(one, NAMES, topic) for topic in shared)
    assert all(sieve(one, topic).passing([elsewhere.lower()]) for topic in shared)
    assert all(sieve(other, topic).passing([own.lower()]) for topic in shared)


@pytest.mark.parametrize(
    ("old", "new", "later", "entry", "is_conflict"),
    [
        ("Acme has 40 employees.", "Acme has 90 employees.", "2026-01-01", False, False),
        ("Acme has 40 employees.", "Acme has 90 employees.", "2024-01-09", False, True),
        ("Acme is based in Oslo.", "Acme is based in Lisbon.", "2026-01-01", False, False),
        ("Acme fired 40 bowls.", "Acme fired 60 bowls.", "2024-01-02", True, False),
        ("Acme fired 40 bowls.", "Acme fired 60 bowls.", "2024-01-01", True, True),
        ("Acme was founded in 2011.", "Acme was founded in 2014.", "2026-01-01", True, True),
        ("Acme is 120 m tall.", "Acme is 95 m tall.", "2026-01-01", False, True),
    ],
)
def test_a_fact_that_changed_over_time_is_no_conflict(old, new, later, entry, is_conflict):
    found = disagreement(said(old, "2024-01-01", entry=entry), said(new, later, entry=entry), NAMES)
    assert bool(found) == is_conflict
