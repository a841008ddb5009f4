"""Reading reports of tweets, and telling the tweet from its look-alikes."""

import pytest

from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.tweets.matching import ReportedTweet, Tweet, best_match, search_terms
from vaultkit.markdown.tweets.parsing import parse_tweet_reference
from vaultkit.markdown.tweets.reports import references

WORDS = "the kiln will reopen in spring"
DAY = ("2024-03-05", "2024-03-05")


@pytest.mark.parametrize(
    ("sentence", "subject", "quoted", "days"),
    [
        (f"She tweeted that {WORDS}.", "She", False, ()),
        (f"Tweeted {WORDS}", "", False, ()),
        (f"On Tuesday, March 5th, 2024, @potter also tweeted: “{WORDS}”", "@potter", True, DAY),
        (f'"{WORDS}" Ann Lee tweeted on 5 Mar. 2024.', "Ann Lee", True, DAY),
        (f"Ann Lee, who runs the studio, tweeted that {WORDS} (2024-03-05).", "Ann Lee", False, DAY),
        (f"After meeting @bob, she tweeted that {WORDS}.", "she", False, ()),
        (f"A friend of @bob tweeted that {WORDS}.", "A friend of @bob", False, ()),
        (f"In a 2024 tweet, @potter said {WORDS}.", "@potter", False, ("2024-01-01", "2024-12-31")),
        (f"Per her tweet in February 2024, {WORDS}.", "her", False, ("2024-02-01", "2024-02-29")),
        (f"@potter said in a tweet that {WORDS}.", "@potter", False, ()),
        (f"彼女は2024年3月5日に「{WORDS}」とツイートした。", "彼女", True, DAY),
    ],
)
def test_a_sentence_gives_who_when_and_what(sentence, subject, quoted, days):
    assert parse_tweet_reference(sentence) == (subject, ReportedTweet(WORDS, quoted, *days), ())


@pytest.mark.parametrize(
    "sentence",
    [
        f"She retweeted that {WORDS}.",
        f"On 03/04/2024 she tweeted that {WORDS}.",
        f"On March 5 she tweeted that {WORDS}.",
        f"Since 2019 she has tweeted that {WORDS}.",
        "She tweeted about the kiln reopening in spring.",
        f"She tweeted that {WORDS}, and he tweeted that it won't.",
        f"She never tweeted that {WORDS}.",
    ],
)
def test_some_sentences_leave_doubt(sentence):
    assert parse_tweet_reference(sentence).doubts


def test_a_date_in_the_tweets_words_is_not_its_date():
    assert parse_tweet_reference("She tweeted that the kiln reopens on 2025-01-01.").report.since == ""


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee tweeted that it costs $3.50 now.| Nobody agreed.",
        'First this. She tweeted "Stop. Look."| Then that.',
        "**She tweeted that it works.**| More",
        "She tweeted that [it works](https://example.org/a.b)|",
        "She tweeted that `a. B` works.[^1]| Next.\n\n[^1]: A note",
        "She tweeted that it works|  \r\n\r\nNext",
        "She tweeted that\r\nit works.| ^block\r\n",
        "She tweeted that it works.| [Source: meeting, 2024-01-01]",
        "- She tweeted that it works| #tag\n\t- He tweeted that it fails|\n- No more",
        "彼女は「窯が開く」とツイートした。|次の文。",
        "She tweeted that it works.| %% he tweeted too %%\n\n```\nHe tweeted that.\n```\n",
    ],
)
def test_a_citation_belongs_at_the_end_of_its_sentence(marked):
    data = marked.replace("|", "").encode()
    for reference in reversed(list(references(read_body(data)))):
        data = data[: reference.end] + b"|" + data[reference.end :]
    assert data.decode() == marked


def confidence(told, *texts, kind="own", **report):
    tweets = [Tweet(str(number), "potter", "2024-03-05", text, kind) for number, text in enumerate(texts)]
    match = best_match(ReportedTweet(told, **report), tweets)
    return match.confidence if match else 0


TOLD = "the studio would fire 1,200 bowls next spring"
SAID = "Our studio will fire 1200 bowls next spring"


@pytest.mark.parametrize(
    ("told", "said"),
    [
        (TOLD, f"@fan Big news: {SAID}! https://t.co/x"),
        ("next spring the studio is firing 1.2k bowls", SAID),
        ("she does not trust cheap glazes", "I don’t trust cheap glazes"),
        ("prices rose ten percent in May", "Prices rose 10% in May."),
        ("来年の春に新しい窯を京都で開きます", "来年の春に新しい窯を京都で開きます！"),
    ],
)
def test_a_retelling_is_sure(told, said):
    assert confidence(told, said, "Our studio will sell 1200 bowls next spring") >= 0.9


@pytest.mark.parametrize(
    ("told", "said"),
    [
        (TOLD, SAID.replace("1200", "1300")),
        (TOLD, SAID.replace("will", "won't")),
        (TOLD, SAID.replace("will", "may")),
        (TOLD, SAID.replace("fire", "sell")),
        (TOLD, SAID.replace("fire", "stop firing")),
        (TOLD, f"{SAID}?"),
        (TOLD, f"{SAID}. Just kidding."),
        (TOLD, f"Stop pretending {SAID}"),
        (TOLD, f'A visitor: "{SAID}"'),
        (TOLD, f"{SAID}, says the owner"),
        ("green tea beats black coffee", "Black coffee beats green tea"),
        ("the firm moves from Kyoto to Nara", "The firm moves to Kyoto from Nara"),
        ("the guild was bought by the studio last year", "The guild bought the studio last year"),
        ("the kiln cooled by -5 degrees", "The kiln cooled by 5 degrees"),
        ("the old kiln costs $500", "The old kiln costs €500"),
        ("the old kiln would reopen in spring", "The old kiln reopened in spring"),
        ("tea matters", "Tea matters"),
        (TOLD, f"{SAID} when pigs fly"),
        (TOLD, f"{SAID}! April fools"),
        (TOLD, SAID.replace("will", "can")),
        ("she is moving to Berlin next year", "He is moving to Berlin next year"),
        ("the guild raised prices to $50", "The guild raised prices by $50"),
        ("the guild sold the kiln to Raku", "The guild sold the kiln for Raku"),
        ("the guild hired a chief potter", "The guild is hiring a chief potter"),
        ("the pottery shop is open on Sundays", "The pottery shop was open on Sundays"),
        ("C++ templates ruin compile times", "C# templates ruin compile times"),
        ("cats chase dogs around gardens", "Dogs around gardens: cats chase"),
    ],
)
def test_a_look_alike_is_never_sure(told, said):
    assert confidence(told, said) < 0.8


def test_a_quotation_keeps_its_pronouns():
    said = "He is leaving the guild board today"
    assert confidence(said.replace("He is", "I am"), said, quoted=True) < 0.8
    assert confidence(said, said, quoted=True) > 0.9


def test_rivals_dates_and_borrowed_words_lower_confidence():
    assert confidence(TOLD, SAID, since="2024-03-06", until="2024-03-06") > 0.9  # another time zone
    assert confidence(TOLD, SAID, since="2024-04-01", until="2024-04-30") < 0.5
    assert confidence(TOLD, SAID, f"{SAID}!!") < 0.8
    assert confidence(TOLD, SAID, kind="retweet") < confidence(TOLD, SAID, kind="quote") < 0.8
    assert (
        best_match(ReportedTweet(TOLD), [Tweet("1", "a", "2024-03-05", SAID)], complete=False).confidence
        < 0.8
    )


def test_a_page_cannot_add_an_operator_to_a_search():
    assert search_terms(ReportedTweet('") OR from:bo')) == '(("from" "or") OR ("from" "bo") OR ("or" "bo"))'
