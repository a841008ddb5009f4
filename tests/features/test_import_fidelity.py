"""An import changes no fact: what a source shows reaches the page, and means the same there."""

import json
import re
from collections import Counter
from email.message import EmailMessage

import mistune
import pytest
import turbohtml
from services.mistral import pdf
from support import write

from vaultkit.disk.typeset import from_typeset
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.formats import web
from vaultkit.features.imports.formats.mail import mail
from vaultkit.features.imports.writing import draft
from vaultkit.markdown.parse import parse

PROSE = (
    "<p>The studio keeps notes on every firing, because small changes, made in haste, matter later.</p>" * 3
)
HALF = "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"
TEX = "<math><mi>x</mi><annotation encoding='application/x-tex'>x_1&lt;y</annotation></math>"

SAMPLES = [
    ("$24<sup>50</sup>, H<sub>2</sub>O", "$24<sup>50</sup>, H<sub>2</sub>O"),
    ('$24<span style="vertical-align: super">50</span>', "$24<sup>50</sup>"),
    ("<style>.c{vertical-align:top}</style>$24<span class=c>50</span>", "$24<sup>50</sup>"),
    ("<span class=sr-only>$24.50</span><span aria-hidden=true>$2450</span>", "$24.50"),
    ("on <s>Monday</s> <del>2</del><ins>3</ins>", "on ~~Monday~~ ~~2~~<ins>3</ins>"),
    ('<span style="TEXT-DECORATION: line-through">$30</span> $20', "~~$30~~ $20"),
    (
        "<style>.old{text-decoration:line-through} ::bad{display:none}</style><p class=old>Monday",
        "~~Monday~~",
    ),
    ('<div style="display:none">Teaser</div><p hidden>Old</p>Open', "Open"),
    ('<div style="max-height:0px;overflow:hidden">Teaser</div>Open', "Open"),
    ("<style>@media (max-width:9px){p{display:none}}</style><p>Open", "Open"),
    ("<style>.w{display:none} @media (min-width:9px){.w{display:block}}</style><p class=w>Open", "Open"),
    ("<style>.t.on{display:block} .t{display:none}</style><p class='t on'>Open<p class=t>Shut", "Open"),
    (
        "<p>24.50 max_heat https://example.org/_a_<p>&nbsp;<p>-5",
        "24.50 max_heat https://example.org/_a_\n\n-5",
    ),
    ("<div role=tabpanel hidden>Second tab</div>", "Second tab"),
    ("<time datetime=2026-05-14>14 May 2026</time>", "14 May 2026"),
    ("<time datetime=2026-05-14T08:00>today</time>", "today (2026-05-14)"),
    (
        "<abbr title='loss on ignition'>LOI</abbr>, <abbr title='loss on ignition'>LOI</abbr>",
        "LOI (loss on ignition), LOI",
    ),
    ("<ruby>窯<rp>(</rp><rt>かま</rt><rp>)</rp></ruby>", "窯(かま)"),
    (f"Add {HALF} cup", r"Add $\frac{1}{2}$ cup"),
    (
        "<math><msup><mn>10</mn><mn>3</mn></msup><mo>&lt;</mo><msqrt><mi>x</mi></msqrt></math>",
        r"${10}^{3} \lt \sqrt{x}$",
    ),
    (
        f"<span class=katex><span class=katex-mathml>{TEX}</span><span class=katex-html>x1</span></span>",
        r"$x_1\lt y$",
    ),
    (
        f"<span class=mwe-math-element><span style='display:none'>{HALF}</span><img alt=x></span>",
        r"$\frac{1}{2}$",
    ),
    ("<span class=MathJax>a2</span><script type='math/tex; mode=display'>a^2</script>", "$$a^2$$"),
    (r"<span class=math>\(a_1 * b_1\)</span>", "$a_1 * b_1$"),
    ("2*3*4, #kiln, a==b==c, $x$", r"2\*3\*4, \#kiln, a\==b==c, \$x$"),
    ("<figure><img src=a.png alt=Flue><figcaption>23 cm</figcaption></figure>", "Flue\n\n23 cm"),
    ("<ol start=4><li>Run:<pre>a\n  b</pre></ol>", "4. Run:\n   ```\n   a\n     b\n   ```"),
    ("<ol reversed><li>Ash<li>Clay</ol>", "- (2) Ash\n- (1) Clay"),
    ("<ol type=i start=4><li>Ash<li value=9>Clay</ol>", "- (iv) Ash\n- (ix) Clay"),
    ("<ul><li><input type=checkbox checked> Ash<li><input type=checkbox> Clay</ul>", "- ☑ Ash\n- ☐ Clay"),
    ("<dl><dt>Cone<dd>10</dl><details><summary>1</summary>2</details>", "**Cone**\n\n10\n\n1\n\n2"),
    ("<pre><span style='display:flex'><span>a</span><span>b\n</span></span>c</pre>", "```\nab\nc\n```"),
    ("<strike>Monday</strike><noscript>Turn on JavaScript</noscript>", "~~Monday~~"),
    (
        "<table><tr><th>A<tr><td><math><mo>|</mo><mi>x</mi></math>2</table>",
        "| A |\n| --- |\n| $\\vert x$ 2 |",
    ),
    ("<ins><p>Ash</p><p>Clay</p></ins>", "<ins>Ash</ins>\n\n<ins>Clay</ins>"),
    ("Ash<span style='white-space:pre'>\t</span><b style='white-space:pre'>4\n5</b>", "Ash **4  \n5**"),
    ("In 1998<a href='#fn1'>1</a>", "In 1998<sup>1</sup>"),
    ("<code>2<sup>8</sup></code>", "`2^8`"),
    (
        "<table><caption>Fees</caption><tr><th>Kiln<th>Day<th>Night<tr><td rowspan=2>Gas<td colspan=2>5"
        "<tr><td>6|7<td><p>8</p><p>9</p></table>",
        "Fees\n\n| Kiln | Day | Night |\n| --- | --- | --- |\n| Gas | 5 | 5 |\n| Gas | 6\\|7 | 8<br> 9 |",
    ),
    (
        "<table role=presentation><tr><td><h2>Bill</h2><table><tr><td>Bags<td>2<td>48</table></table>",
        "## Bill\n\nBags | 2 | 48",
    ),
    ("5 <span style='font-family:Symbol'>m</span>g <font face=Symbol>³</font> 3", "5 μg ≥ 3"),
    ("<style><!-- .old{text-decoration:line-through} --></style><p class=old>Monday", "~~Monday~~"),
    ("$24<small>50</small>", "$24<sup>50</sup>"),
    ("<b style='font-size:30px'>$24</b><span style='font-size:9px'>50</span>", "**$24**<sup>50</sup>"),
    ("<span style='font-size:9pt'>$24</span><span style='font-size:9pt'>50</span>", "$2450"),
    ("<span style='float:left'>Order 12</span><span>34 items</span>", "Order 12 34 items"),
    ("<span style='margin-right:8px'>Bags: 2</span>15.00", "Bags: 2 15.00"),
    ("10<span style='position:relative;top:-4pt'>-3</span>", "10<sup>-3</sup>"),
    ("5<sup> </sup>6 m<sup>2 </sup>each", "5 6 m<sup>2</sup> each"),
    ("<span style='text-decoration:line-through'><code>--old</code></span>", "~~`--old`~~"),
    ("<ul><li>Glaze<svg aria-label='not included'></svg></ul>", "- Glaze not included"),
    ("<div class=collapse style='display:none'>Nine</div>", "Nine"),
    ("Yes.<blockquote type=cite>Friday?</blockquote>No.", "Yes.\n\n> Friday?\n\nNo."),
]


def page(html, url=""):
    return web.convert(html.encode(), ImportedDocument(["key"], "Untitled", "test", url=url))


def mailed(body, kind="text/plain"):
    return mail(b"From: a@example.org\nContent-Type: %s\n\n%s" % (kind.encode(), body)).messages[0].text


def words(html):
    return Counter(re.findall(r"\w+", " ".join(turbohtml.parse(html).strings)))


@pytest.mark.parametrize(("html", "markdown"), SAMPLES)
def test_html_means_the_same_from_mail_and_page(html, markdown):
    assert mailed(html.encode(), "text/html; charset=utf-8") == markdown
    assert (
        f"\n{markdown}\n"
        in draft(page(f"<article>{PROSE}<div>{html}</div></article>"), "import", "").decode()
    )


@pytest.mark.parametrize("frame", ["<main>{}</main>", "<article>{}</article>", "<div id=text>{}</div>", "{}"])
def test_every_word_of_an_article_arrives_and_none_of_its_site(frame):
    article = (
        f"<h1>Firing</h1><p>By the technician, <time>3 May</time></p><section>{PROSE}</section>"
        "<section id=comments><h2>Comments</h2><pre><span class=comment># 12 hours</span></pre></section>"
        "<section><aside>Never above 1300 °C.</aside>"
        "<blockquote>Wait.<footer>A proverb</footer></blockquote></section>"
        "<table><tr><th>Cone<th>°C<tr><td>6<td>1222</table><p>Short.</p>"
        "<footer class=footnotes><ol><li>Measured in 2019.</ol></footer>"
    )
    site = "<header>Studio</header><nav>Home</nav>{}<div class=sidebar>Shop</div><footer>Imprint</footer>"
    text = page(site.format(frame.format(article))).text
    assert words(mistune.html(f"# Firing\n{text}")) == words(article)


def test_a_page_is_dated_only_by_its_publication():
    body = f"<title>Firing | Studio</title><h1>Firing</h1>{PROSE}<time datetime=1998-01-02>Then</time>"
    assert (page(body).title, page(body).date) == ("Firing", "")
    linked_data = '<script type="application/ld+json">{"datePublished": "2026-02-26T23:00:00-08:00"}</script>'
    assert page(linked_data + body).date == "2026-02-26"


def test_the_description_says_what_the_text_says():
    document = page("<p>Clay is <s>$30</s> $24<sup>50</sup> a bag, as of <time>today</time>.")
    assert "description: Clay is ~~$30~~ $24⁵⁰ a bag, as of today." in draft(document, "import", "").decode()


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("~~Monday~~ <del>Tuesday</del> Friday", "~~Monday~~ ~~Tuesday~~ Friday"),
        ("10<sup>-3</sup> H<sub>2</sub>O 2<sup>n</sup> 1<sup>st</sup>", "10⁻³ H₂O 2^n 1st"),
        ("`2<sup>8</sup>` [log](https://example.org/a~~/b)", "2<sup>8</sup> log"),
    ],
)
def test_a_heading_as_plain_text_says_the_same(markdown, text):
    assert parse(f"# {markdown}\n".encode()).opening_heading == text


@pytest.mark.parametrize(
    "html",
    [
        f"<div>Shut on 14 May.</div><main>{PROSE}</main><div>© Site</div><div class=promo>Site offer</div>",
        f"<form><input type=email><article>{PROSE}Shut on 14 May.</article></form>",
        f"{PROSE}<div class=menu>Shut on 14 May.</div><div class=menu><a href=/>Site</a></div>",
    ],
)
def test_short_text_is_not_taken_for_the_sites(html):
    assert "Shut on 14 May." in page(html).text
    assert "Site" not in page(html).text


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<h1>Top 10<br>2026 pots</h1>", "Top 10 2026 pots"),
        ("<h1>$24<span style='vertical-align:super'>50</span> <s>Mon</s></h1>", "$24⁵⁰"),
        ("<title>Studio - Fees go up</title><h1>Studio</h1><article><h2>Fees go up</h2>", "Fees go up"),
    ],
)
def test_a_title_says_what_the_heading_says(html, title):
    assert page(html + PROSE).title == title


def test_huge_spans_and_deep_nesting_keep_their_words():
    assert "Ash" in page("<table>" + "<tr><th colspan=999 rowspan=999>Ash<td>1" * 500).text
    assert "Ash" in page("<div><b>" * 3000 + "Ash").text


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("text/plain; charset=X-UNKNOWN", "Thé".encode(), "Thé"),
        ("text/plain; charset=us-ascii", "Thé".encode(), "Thé"),
        ("text/plain; charset=us-ascii", b"Th\xe9", "Thé"),
        ("text/plain; charset=utf-7", b"Th+AOk-", "Thé"),
        ("text/plain; charset=iso-2022-kr", "차".encode("iso-2022-kr"), "차"),
        ("text/html", b"<meta charset=koi8-r>" + "чай".encode("koi8-r"), "чай"),
        ("text/plain; format=Flowed; DelSp=Yes", b"sched \nule  \nnow\n-- \nMe", "schedule now\n-- \nMe"),
        ("text/plain; format=flowed", b">> a \n>> b \n> c\n From d", "> > a b \n>\n> c\n\nFrom d"),
        ("text/plain", b"1. Ash\n2. Clay\n7. Sand", "1. Ash\n2. Clay\n7\\. Sand"),
        ("text/plain", b"> Friday?\nNo.", "> Friday?\n\nNo."),
        ("text/plain", b"2*3*4 *now* `a*b` \\\\host\n[1]: x", "2\\*3\\*4 *now* `a*b` \\\\\\host\n\\[1]: x"),
    ],
)
def test_mail_text(kind, body, text):
    assert mailed(body, kind) == text


@pytest.mark.parametrize(
    ("plain", "html", "text"),
    [
        ("On Monday Friday", "On <s>Monday</s> Friday", "On ~~Monday~~ Friday"),
        (
            "On Monday Friday" + "\nClick to unsubscribe" * 3,
            "On <s>Monday</s> Friday",
            "On ~~Monday~~ Friday",
        ),
        ("The kiln opens on Friday at eight.", "<img src=a.png>Logo", "The kiln opens on Friday at eight."),
    ],
)
def test_the_richest_version_of_a_mail_is_read_unless_it_is_a_stub(plain, html, text):
    message = EmailMessage()
    message["From"] = "a@example.org"
    message.set_content(plain)
    message.add_alternative(html, subtype="html")
    message.add_alternative("BEGIN:VCALENDAR", subtype="calendar")
    (read,) = mail(bytes(message)).messages
    assert (read.text, read.attachments) == (text, ["text/calendar"])


@pytest.mark.parametrize(
    ("typeset", "text"),
    [
        ("the tem-\nperature, the Tempe-\nratur", "the temperature, the Temperatur"),
        ("a well-\nknown wood-\nfired pot with-\nout glaze", "a well-known wood-fired pot without glaze"),
        ("10-\n20 anti-\nFrench pre-\nand post", "10-20 anti-French pre- and post"),
        ("elle est peut-\nêtre dans la mai-\nson", "elle est peut-être dans la maison"),
        ("das ist der Hand-\nwagen und die Ton-\nart", "das ist der Handwagen und die Tonart"),
        ("example.org/kiln-\nlog", "example.org/kiln-log"),
        ("hot -\nvery hot", "hot -\nvery hot"),
        ("ﬁring at 10² ef\u00ad\nfect", "firing at 10² effect"),
    ],
)
def test_typesetting_is_undone(typeset, text):
    assert from_typeset(typeset) == text


def imported(vault, source, **options):
    (item,) = vault.imports.run(source, **options).items
    return (vault.root / item.path).read_text()


@pytest.mark.parametrize("title", ["Microsoft Word - draft7.doc", "main.dvi", "Untitled-1"])
def test_a_pdf_keeps_its_powers_and_not_a_programs_title(vault_of, tmp_path, title):
    (file := tmp_path / "Cooling.pdf").write_bytes(
        pdf("Wait 10) Tj /F1 8 Tf 40 4 Td (3) Tj /F1 12 Tf 5 -4 Td ( s", title=title)
    )
    assert imported(vault_of({}), file).endswith("# Cooling\n\nWait 10<sup>3</sup> s\n")


def test_all_that_slack_shows_arrives(vault_of, tmp_path):
    struck = {"type": "text", "text": "Monday ", "style": {"strike": True, "bold": True}}
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Stalled"}},
        {"type": "section", "fields": [{"type": "mrkdwn", "text": "*Peak* 1180"}]},
        {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [struck]}]},
    ]
    card = {"pretext": "Look", "title": "Log", "text": "Flat", "fields": [{"title": "Rise", "value": 0}]}
    messages = [
        {
            "ts": "1.0",
            "bot_id": "B1",
            "bot_profile": {"name": "Monitor"},
            "text": "Stalled",
            "blocks": blocks,
        },
        {"ts": "4.0", "user": "U1", "text": "Type &lt;b&gt; or call <tel:555|555>"},
        {
            "ts": "2.0",
            "user": "U1",
            "text": "&gt; Hot?\n2*3*4",
            "attachments": [card],
            "edited": {"ts": "3.0"},
        },
    ]
    files = {"channels.json": [{"id": "C1", "name": "kilns"}], "kilns/1970-01-01.json": messages}
    text = imported(
        vault_of({}), write(tmp_path / "slack", {name: json.dumps(one) for name, one in files.items()})
    )
    assert "Type <b> or call 555" in turbohtml.parse(mistune.html(text)).text
    assert "## Monitor, 1970-01-01 00:00 UTC\n\n> Stalled\n>\n> **Peak** 1180\n>\n> **~~Monday~~**\n" in text
    assert (
        "> > Hot?\n>\n> 2\\*3\\*4\n>\n> Look\n>\n> > Log\n> >\n> > Flat\n> >\n> > Rise: 0\n>\n> *(edited)*"
        in text
    )


def test_all_that_discord_shows_arrives(vault_of, tmp_path):
    author = {"id": "7", "name": "host"}
    message = {"id": "1", "timestamp": "2026-02-26T18:30:00Z", "author": author, "mentions": [author]} | {
        "content": "2*3*4 <@7> at <t:86400:R>",
        "embeds": [
            {"title": "Log", "fields": [{"name": "Peak", "value": "1180"}], "footer": {"text": "Gas"}}
        ],
        "forwardedMessage": {"content": "Wait."},
    }
    export = {"guild": {"id": "1"}, "channel": {"id": "2", "name": "Kilns"}, "messages": [message]}
    text = imported(vault_of({}), write(tmp_path, {"a.json": json.dumps(export)}) / "a.json", shared=True)
    assert "> 2\\*3\\*4 @host at 1970-01-02 00:00 UTC\n" in text
    assert "> > Log\n> >\n> > Peak: 1180\n> >\n> > Gas\n" in text
    assert text.endswith("> Forwarded:\n>\n> > Wait.\n")
