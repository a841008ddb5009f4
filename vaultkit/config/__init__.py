"""A vault's settings and their defaults, as plain values that every layer shares."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

SETTINGS_FILE = "vault.yaml"
FORMAT = 1

# Not settings: any synced device can edit vault.yaml, so it must not be able to move these.
PRIVATE_FOLDER = "private"
SIDECAR_FOLDER = ".raw"

EXPORT_MANIFEST = ".vaultkit-export.json"  # lists the files of an exported folder
EXPORT_FORMAT = 1  # the version of that manifest

Tier: TypeAlias = Literal[
    "durable", "intake", "observation", "agent", "template", "journal", "review", "other"
]


class Rule(NamedTuple):
    """A rule of `vault check`: the function that finds its violations, its group and default severities."""

    check: str  # MODULE.FUNCTION in vaultkit.checks, which imports this package; rules may share one
    group: str
    durable: str  # the severity in the durable tier
    elsewhere: str
    tiers_only: bool = False  # skipped for files in no tier, which are most of a large vault
    copies: bool = False  # also run on conflict copies, whose other findings would repeat the original's


# Findings on one line are reported in this order.
RULES: Mapping[str, Rule] = {
    "unreadable": Rule("content.unreadable", "integrity", "error", "warning"),
    "unquoted": Rule("content.unreadable", "integrity", "warning", "warning"),
    "secret": Rule("content.sensitive", "integrity", "error", "error", copies=True),
    "personal-data": Rule("content.sensitive", "integrity", "warning", "warning", copies=True),
    "timeline": Rule("content.evidence", "integrity", "error", "off"),
    "bare-tweet": Rule("content.evidence", "citations", "error", "off"),
    "uncited": Rule("content.evidence", "citations", "error", "off"),
    "schema": Rule("properties.schema", "integrity", "error", "warning", tiers_only=True),
    "containment": Rule("properties.containment", "integrity", "error", "off", tiers_only=True),
    "broken-link": Rule("links.broken_links", "integrity", "error", "warning"),
    "broken-anchor": Rule("links.broken_links", "integrity", "error", "warning"),
    "file-name": Rule("files.file_names", "integrity", "warning", "warning"),
    "sync-conflict": Rule("files.sync_conflict", "integrity", "warning", "warning", copies=True),
    "conflict-markers": Rule("files.conflict_markers", "integrity", "error", "warning"),
    "missing-backlink": Rule("backlinks.missing_backlinks", "backlinks", "error", "off", tiers_only=True),
    "stale-backlink": Rule("backlinks.stale_backlinks", "backlinks", "warning", "warning"),
}
GROUPS = ("integrity", "backlinks", "citations")


class Folders(NamedTuple):
    """The folder for each purpose, relative to the vault's root."""

    intake: str = "intake"
    atlas: str = "atlas"
    domains: str = "domains"
    journal: str = "journal"
    review: str = "_review"
    agents: str = "agents"
    templates: str = "templates"

    @property
    def observations(self) -> str:
        return f"{self.intake}/.observations"

    @property
    def review_page(self) -> str:
        return f"{self.review}/pending.md"

    @property
    def suggestions_page(self) -> str:
        return f"{self.review}/reweave.md"


class Adopted(NamedTuple):
    """How some of the owner's own notes count as durable: their type, and whether they get back-links."""

    type: str
    backlinks: bool = False


class Schema(NamedTuple):
    """The required properties of a tier's pages, and the allowed values."""

    required: tuple[str, ...]
    values: Mapping[str, tuple[str, ...]]


class Health(NamedTuple):
    """The doctor's thresholds."""

    warn_percent: int = 0  # a gate warns when more than this share of what it judges falls short
    fail_percent: int = 25
    fail_pages: int = 5  # fewer never fail a gate by their share
    verified_days: int = 180
    intake_days: int = 90
    intake_percent: int = 50  # of the durable pages
    observation_days: int = 30


class RelationWords(NamedTuple):
    """The words for one of the owner's relations, besides its name."""

    verbs: tuple[str, ...] = ()  # SUBJECT verb OBJECT
    roles: tuple[str, ...] = ()  # SUBJECT is a role of OBJECT
    inverse: tuple[str, ...] = ()  # OBJECT verb SUBJECT
    exclusive: bool | None = None  # whether a new object ends the old one; None leaves a built-in's own


class TaskSettings(NamedTuple):
    """How tasks are read and ticked, by the settings of the Tasks plugin or of Dataview."""

    global_filter: str = ""  # what a box's text must hold to be a task
    done: str = "xX"  # the statuses, as they stand between the brackets
    dropped: str = "-"  # those of cancelled tasks, and of boxes that are no tasks
    open: str | None = " /"  # None for all the others
    done_field: str = ""  # takes the day of a tick: an emoji, or the key of an inline field
    created_field: str = ""  # likewise for a recurring task's next occurrence
    next_below: bool = False  # whether that goes below the ticked one
    next_unscheduled: bool = False  # whether it loses its scheduled date, if it has another


class Obsidian(NamedTuple):
    """The settings that are read from Obsidian's own configuration."""

    link_format: str = "shortest"
    markdown_links: bool = False
    template_folders: tuple[str, ...] = ()
    new_note_folder: str = ""  # "." is the folder of the note that is open
    has_daily_settings: bool = False
    daily_folder: str = ""
    daily_format: str = "YYYY-MM-DD"
    daily_template: str = ""
    tasks: TaskSettings = TaskSettings()
    plugins: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()  # from search: how paths start, or /patterns/


TYPES = {
    "concept": "concepts",
    "person": "people",
    "organization": "organizations",
    "reference": "references",
}
CATEGORIES = ("gap", "contradiction", "connection", "friction", "structural")
SCHEMAS = {
    "intake": Schema(("type", "description", "source", "status"), {}),
    "durable": Schema(("type", "description", "status"), {"status": ("final", "superseded", "archived")}),
    "observation": Schema(
        ("type", "category", "observed", "agent", "status"),
        {"type": ("observation",), "category": CATEGORIES, "status": ("pending", "promoted", "archived")},
    ),
}
HALF_LIVES = {"person": 180, "organization": 270, "reference": 730, "concept": 1095}  # in days
MOST_DAYS = 36_500
OWNER = "manual"  # what pages and commits call the owner
TRUSTED_AGENTS = (OWNER, "curator", "meeting-prep", "deep-meeting-process", "bookmark-extractor")


def inside(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/")


class _Values(NamedTuple):
    folders: Folders = Folders()
    types: Mapping[str, str] = TYPES  # each durable type, and its folder in the atlas
    naming: str = "slug"
    hook: str = "refuse"
    trusted_agents: tuple[str, ...] = TRUSTED_AGENTS
    schemas: Mapping[str, Schema] = SCHEMAS
    rules: Mapping[str, str] = MappingProxyType({})
    folder_rules: Mapping[str, Mapping[str, str]] = MappingProxyType({})
    adopted: Mapping[str, Adopted] = MappingProxyType({})  # by folder
    adopted_where: Mapping[str, Adopted] = MappingProxyType({})  # by condition
    health: Health = Health()
    half_lives: Mapping[str, int] = HALF_LIVES  # in days, by type
    relations: Mapping[str, RelationWords] = MappingProxyType({})
    obsidian: Obsidian = Obsidian()


class Settings(_Values):
    """A vault's settings, with cached look-ups. As a dataclass it would make each commit import `inspect`."""

    @cached_property
    def _tiers(self) -> dict[str, Tier]:
        own = self.folders
        places: dict[Tier, tuple[str, ...]] = {
            "journal": (own.journal, self.obsidian.daily_folder),
            "template": (own.templates, *self.obsidian.template_folders),
            "review": (own.review,),
            "agent": (own.agents,),
            "observation": (own.observations,),
            "intake": (own.intake,),
            "durable": (own.atlas, own.domains, *self.adopted),
        }
        return {folder: tier for tier, folders in places.items() for folder in folders if folder}

    @cached_property
    def _tiers_met(self) -> dict[str, Tier]:
        return {"": "other"}

    def tier(self, path: str) -> Tier:
        """Return the tier (purpose) of the deepest known folder that holds a file. See also `View.tier`."""
        folder = path.rpartition("/")[0]
        if folder not in self._tiers_met:
            self._tiers_met[folder] = self._tiers.get(folder) or self.tier(folder)
        return self._tiers_met[folder]

    def folders_of(self, tier: Tier) -> tuple[str, ...]:
        """Return a tier's folders, each with a trailing slash."""
        return tuple(f"{folder}/" for folder, its_tier in self._tiers.items() if its_tier == tier)

    @cached_property
    def _adoptions_met(self) -> dict[str, Adopted | None]:
        return {"": None}

    def adoption(self, path: str) -> Adopted | None:
        """Return the settings of the deepest adopted folder that holds a file."""
        folder = path.rpartition("/")[0]
        if folder not in self._adoptions_met:
            self._adoptions_met[folder] = self.adopted.get(folder) or self.adoption(folder)
        return self._adoptions_met[folder]

    def schema(self, tier: str) -> Schema | None:
        """Return the schema of a tier. Unless it lists types of its own, it takes the vault's."""
        if (schema := self.schemas.get(tier)) is None:
            return None
        types = (*self.types, "idea", "meeting-extract") if tier == "intake" else tuple(self.types)
        return schema._replace(values={"type": types, **schema.values})

    def severity(self, rule: str, path: str, *, is_adopted: bool = False) -> str:
        """Return 'error', 'warning' or 'off'. The deepest folder that names the rule decides.

        `is_adopted` says that the page's properties make it durable.
        """
        holders = [
            folder for folder, rules in self.folder_rules.items() if rule in rules and inside(path, folder)
        ]
        if holders:
            return self.folder_rules[max(holders, key=len)][rule]
        is_adopted = is_adopted or bool(self.adoption(path))
        durable = is_adopted or self.tier(path) == "durable"
        usual = RULES[rule].durable if durable else RULES[rule].elsewhere
        severity = usual if usual == "off" else self.rules.get(rule, usual)
        if severity == "error" and rule != "secret" and is_adopted:
            return "warning"
        return severity
