"""The formats of providers' tokens and webhook addresses, and the values that only stand in for a secret.

A pattern is compiled only once its prefix or clue is seen, so a longer table doesn't slow the hook.
"""

import re
from itertools import pairwise

from vaultkit.markdown.patterns import lazy_pattern

# What it is, its prefixes, and the pattern of the rest.
_PREFIXED = (
    ("a 1Password key", b"A3-", rb"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}"),
    ("a 1Password token", b"ops_eyJ", rb"[\w+/=-]{100,}"),
    ("an age private key", b"AGE-SECRET-KEY-1", rb"[A-Z0-9]{58}"),
    ("an Airtable token", b"pat", rb"[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    ("an Alibaba Cloud key", b"LTAI", rb"[A-Za-z0-9]{20}\b"),
    ("an Anthropic key", b"sk-ant-", rb"[\w-]{24,}"),
    ("an Artifactory key", b"AKCp cmVmdGtu", rb"[A-Za-z0-9]{56,69}\b"),
    ("an Atlassian token", b"ATATT3 ATCTT3", rb"[\w=-]{100,}"),
    ("an AWS access key", b"AKIA", rb"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("an AWS access key", b"ASIA ABIA", rb"[A-Z2-7]{16}(?![A-Za-z0-9])"),
    ("an AWS Bedrock key", b"ABSK bedrock-api-key-", rb"[A-Za-z0-9+/=]{100,}"),
    ("a Brevo key", b"xkeysib- xsmtpsib-", rb"[0-9a-f]{64}-\w{16}"),
    ("a Databricks token", b"dapi", rb"[0-9a-f]{32}\b"),
    ("a DigitalOcean token", b"doo_v1_ dop_v1_ dor_v1_", rb"[0-9a-f]{64}"),
    ("a Discord bot token", b"MT Mj Mz ND NT Nj Nz OD OT", rb"[A-Za-z0-9]{21,26}\.[\w-]{6}\.[\w-]{27,}"),
    ("a Docker token", b"dckr_pat_ dckr_oat_", rb"[\w-]{27,}"),
    ("a Doppler token", b"dp.pt. dp.st. dp.sa. dp.ct.", rb"(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("a Dropbox token", b"sl.", rb"(?:u\.)?[\w-]{130,}"),
    ("a Facebook token", b"EAA", rb"(?!A)[A-Za-z0-9]{100,}+(?![+/=])"),
    ("a Figma token", b"figd_", rb"[\w-]{40,}"),
    ("a Fly.io token", b"fo1_ fm1a_ fm1r_ fm2_", rb"[\w+/=-]{43,}"),
    ("a GitHub token", b"ghp_ gho_ ghu_ ghs_ ghr_", rb"[A-Za-z0-9]{30,}"),
    ("a GitHub token", b"github_pat_", rb"\w{40,}"),
    ("a GitLab token", b"glpat- gldt- glrt- glptt- glft- glcbt- gloas- glagent- GR1348941", rb"[\w-]{20,}"),
    ("a Google key", b"AIza", rb"[\w-]{35}(?![\w-])"),
    ("a Google key", b"GOCSPX-", rb"[\w-]{28}"),
    ("a Google key", b"ya29.", rb"[\w-]{50,}"),
    ("a Grafana token", b"glsa_ glc_ eyJrIjoi", rb"[\w+/=]{32,}"),
    ("a Groq key", b"gsk_", rb"[A-Za-z0-9]{40,}"),
    ("a HashiCorp Vault token", b"hvs. hvb.", rb"[\w-]{24,}"),
    ("a Heroku key", b"HRKU-", rb"[\w-]{36,}"),
    ("a HubSpot token", b"pat-na1- pat-na2- pat-eu1-", rb"[0-9a-f-]{36}"),
    ("a Hugging Face token", b"hf_ api_org_", rb"[A-Za-z0-9]{30,}"),
    ("a JSON web token", b"eyJ", rb"[\w-]{10,500}+\.eyJ[\w-]{10,}+\.[\w-]{20,}"),
    ("a LangSmith key", b"lsv2_pt_ lsv2_sk_", rb"[0-9a-f_]{40,}"),
    ("a Linear key", b"lin_api_", rb"[A-Za-z0-9]{40}"),
    ("a Mailgun key", b"key-", rb"[0-9a-f]{32}(?![\w./-])"),
    ("a Mapbox secret token", b"sk.eyJ", rb"[\w-]{50,}+\.[\w-]{20,}"),
    ("a Netlify token", b"nfp_", rb"[A-Za-z0-9]{36,}"),
    ("a New Relic key", b"NRAK- NRII-", rb"[A-Za-z0-9-]{27,}"),
    ("a Notion token", b"ntn_", rb"[A-Za-z0-9]{40,}"),
    ("a Notion token", b"secret_", rb"[A-Za-z0-9]{43}"),
    ("an npm token", b"npm_", rb"[A-Za-z0-9]{36,}"),
    ("an OpenAI key", b"sk-proj- sk-svcacct- sk-admin-", rb"[\w-]{24,}"),
    ("an OpenAI key", b"sk-", rb"[A-Za-z0-9]{32,}"),
    ("an OpenRouter key", b"sk-or-v1-", rb"[0-9a-f]{40,}"),
    ("a Perplexity key", b"pplx-", rb"[A-Za-z0-9]{40,}"),
    ("a Pinecone key", b"pcsk_", rb"\w{60,}"),
    ("a PlanetScale token", b"pscale_tkn_ pscale_pw_ pscale_oauth_", rb"[\w-]{32,}"),
    ("a Postman key", b"PMAK-", rb"[0-9a-f]{24}-[0-9a-f]{34}"),
    ("a Pulumi token", b"pul-", rb"[0-9a-f]{40}"),
    ("a PyPI token", b"pypi-AgE", rb"[\w-]{50,}"),
    ("a Replicate token", b"r8_", rb"[A-Za-z0-9]{37,}"),
    ("a RubyGems key", b"rubygems_", rb"[0-9a-f]{48}"),
    ("a SendGrid key", b"SG.", rb"[\w-]{22}\.[\w-]{43}"),
    ("a Sentry token", b"sntrys_ sntryu_", rb"[\w+/=]{60,}"),
    ("a Shopify token", b"shpat_ shpca_ shppa_ shpss_", rb"[0-9a-fA-F]{32}"),
    ("a Slack token", b"xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", rb"\d[A-Za-z0-9-]{20,}"),
    ("a Sonar token", b"squ_ sqp_ sqa_", rb"[0-9a-f]{40}"),
    ("a Square token", b"sq0atp- sq0csp-", rb"[\w-]{22,}"),
    ("a Stripe key", b"sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", rb"[A-Za-z0-9]{20,}"),
    ("a Stripe key", b"whsec_", rb"[A-Za-z0-9]{32,}"),
    ("a Supabase key", b"sbp_ sb_secret_", rb"[\w-]{30,}"),
    ("a Tailscale key", b"tskey-", rb"[a-z]{3,9}-[A-Za-z0-9-]{30,}"),
    ("a Tavily key", b"tvly-", rb"(?:dev-|prod-)?[A-Za-z0-9]{32}"),
    ("a Twilio key", b"SK", rb"[0-9a-f]{32}\b"),
    ("an xAI key", b"xai-", rb"[A-Za-z0-9]{60,}"),
)
PREFIXED: dict[bytes, list[tuple[bytes, str, re.Pattern[bytes]]]] = {}  # by the prefix's first two letters
for _what, _prefixes, _rest in _PREFIXED:
    for _prefix in _prefixes.split():
        PREFIXED.setdefault(_prefix[:2], []).append((_prefix, _what, lazy_pattern(_rest)))

ZAPIER = b"hooks.zapier.com"
# What it is, a clue that is part of it, and a pattern whose group is the secret.
_UNPREFIXED = (
    ("a Telegram bot token", b":AA", rb"(?<!\d)(\d{6,12}:AA[\w-]{32,34})(?![\w+=-])"),
    ("a Microsoft Entra secret", b"Q~", rb"(?<![\w~.-])([\w~.-]{3}\dQ~[\w~.-]{31,34})(?![\w~-])"),
    ("a Mailchimp key", b"-us", rb"\b([0-9a-f]{32}-us\d\d?)\b(?![.-]\w)"),
    ("a Terraform token", b".atlasv1.", rb"\b(\w{14}\.atlasv1\.[\w=-]{60,})"),
    ("a Google token", b"1//0", rb"(?<![\w/+])(1//0[\w-]{50,}+)(?![+/=])"),
    ("a Slack webhook", b"hooks.slack", rb"\.com/(?:services|workflows|triggers)/(?:\w+/){2,3}(\w{20,})"),
    ("a Discord webhook", b"/webhooks/", rb"discord(?:app)?\.com/api(?:/v\d+)?/webhooks/\d+/([\w-]{40,})"),
    ("a Teams webhook", b"/IncomingWebhook/", rb"/IncomingWebhook/(\w{32}/[\w/-]{36,})"),
    ("an Azure webhook", b"/paths/invoke", rb"/paths/invoke\S{0,200}?[&;]sig=([\w%-]{40,})"),
    ("an Azure signature that can write", b"sig=", rb"[?&;]sp=[a-z]*w\S{0,300}?[&;]sig=([\w%/+]{40,})"),
    ("a token in a URL", b"://", rb"https?://(\w{36,}+)(?::[\w-]*-basic|:)?@"),
    ("a Google Chat webhook", b"chat.googleapis", rb"/spaces/[\w-]+/messages\S{0,200}?token=([\w%=-]{30,})"),
    ("a WeCom webhook", b"qyapi.weixin", rb"/webhook/send\?key=([0-9a-f-]{36})"),
    ("a two-factor secret", b"secret=", rb"otpauth://\S{0,200}?[?&]secret=(?!JBSWY3DP|HXDMVJEC)(\w{26,})"),
    ("a Zapier webhook", ZAPIER, rb"/hooks/catch/(?!123456)\d+/(\w{5,})"),
    ("a Make webhook", b".make.com/", rb"//hook\.\w+\.make\.com/(\w{32})"),
    ("an IFTTT webhook", b"maker.ifttt", rb"/(?:with/key|use)/([\w-]{20,})"),
    ("a webhook", b"hook", rb"/(?:webhook|hook|hooks(?=/\w{26}\b))/(?=[a-zA-Z-]*\d)(\w{24,}|[0-9a-f-]{36})"),
)
UNPREFIXED = [(what, clue, lazy_pattern(pattern)) for what, clue, pattern in _UNPREFIXED]

_PLACEHOLDER_WORDS = b"example sample your placeholder redacted changeme change_me change-me dummy"
_FILLERS = b"xxxxx 0000000000 ***"
# Parts of the values that manuals print: jwt.io's two, RFC 6749's three, Stripe's, GitHub's, Telegram's,
# and the fixed keys of Azure's two emulators.
_PUBLISHED = (
    b"SflKxwRJSMeK KMUFsIDTnFmy 2YotnFZFEjr1 tGzv3JOkF0XG gX1fBat3bV 4eC39HqLyjWD 16C7e42F292c AAHdqTcvCH1v "
    b"Eby8vdM02xNO C2y6yDjf5/R+"
)
_PLACEHOLDERS = b" ".join([_PLACEHOLDER_WORDS, _FILLERS, _PUBLISHED]).lower().split()
_PHRASE = lazy_pattern(rb"[a-z]*(?:[_-][a-z]+)+|[A-Z]*(?:[_-][A-Z]+)+")
_BLANK = lazy_pattern(
    # Words that ask for a password, in any order and spelling
    rb"(?i:(?:[_.:()-]|%3[ce]|%[57][bd]|&[lg]t;|pass(?:word|wd|wort|phrase)?|pwd?|secret|token|key|pat|api|app"
    rb"|access|admin|root|db|database|user(?:name)?|my|the|some|real|actual|strong|new|enter|insert|put|replace"
    rb"|change|fill|set|add|with|this|that|me|it|in|goes|here|todo|tbd|fixme|hidden|masked|removed|omitted"
    rb"|none|null|empty|true|false|foo|bar|baz|test|value|string|fake|not|a(?=real)|open sesame"
    rb"|motdepasse|contrase(?:n|\xc3\xb1)a|senha)++\d?"
    rb"|[a-z_-]*(?:[_-](?:pass|pwd?|secret|key|here|basic|xxx+)|password|token)\d?|[x*.\x80-\xff]+)"
    # Variables and format fields
    rb"|[A-Z_]+[_-][A-Z_-]+|\$(?:[A-Z_][A-Z0-9_]*|[a-zA-Z_.:]+|\d|\(.*)|%\w+%|%(?:\(\w+\))?[sv]|@\w+@"
)
_WORD = lazy_pattern(rb"[A-Z]?[a-z]{3,}|(?<![A-Za-z0-9])[A-Z]{3,}(?![A-Za-z0-9])")
_HASH = lazy_pattern(rb"\$(?:2[abxy]?|[156y]|apr1|argon2\w+|scrypt|pbkdf2[\w-]*)\$|pbkdf2_|sha\d{1,3}[-=$]")


def is_placeholder(value: bytes) -> bool:
    """Whether a value says that it is an example, or is one that a manual prints."""
    lowered = value.lower()
    return any(part in lowered for part in _PLACEHOLDERS)


def is_made_up(token: bytes) -> bool:
    """Whether something in a token's format is a placeholder, or ends in filler or words."""
    tail = token[-20:]
    return len(set(tail)) <= 2 or bool(_PHRASE.fullmatch(tail)) or is_placeholder(token)


def is_password(value: bytes, user: bytes = b"") -> bool:
    """Whether what stands in a password's place is one, and no blank to fill in, variable or hash."""
    return value != user and not (is_placeholder(value) or _BLANK.fullmatch(value) or _HASH.match(value))


def is_random(value: bytes) -> bool:
    """Whether a value looks random: not words, a name in code, a path, a date, a hash or a public key."""
    if not is_password(value) or re.match(rb"0x[0-9a-fA-F]{40}\Z|pk[._]|/[a-z]{3,}/", value):
        return False
    kinds = [(chr(byte).isdigit(), chr(byte).isupper()) for byte in value if chr(byte).isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    # A word has a vowel, and is not hexadecimal.
    words = (word for word in _WORD.findall(value) if re.match(rb"(?i)(?=.*[aeiouy]).*[g-z]", word))
    in_words = sum(map(len, words))
    if len(set(value)) < 9 or in_words >= len(kinds) * 0.6:
        return False
    return changes >= len(kinds) / (5 if re.search(rb"\d", value) else 2.5) and value.lower() != value.upper()
