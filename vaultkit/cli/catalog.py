"""The table of commands and their modules. Only the module of the command that runs is imported."""

# A command is the function of its name in a module of commands/, with `_` added where Python has the word.
_MODULES = {
    "agents": "mcp serve token agent",
    "check": "check",
    "completion": "completion",
    "doctor": "doctor",
    "domains": "graduate",
    "enrich": "enrich",
    "export": "export",
    "history": "log undo",
    "imports": "import",
    "intake": "add observe observations",
    "integrity": "integrity",
    "lifecycle": "score verify supersede archive merge",
    "overview": "status report",
    "reading": "show list links backlinks",
    "resolvers": "resolvers budget",
    "review": "review promote discard",
    "reweave": "reweave",
    "schedule": "schedule",
    "search": "search context",
    "setup": "init adopt index",
    "sync": "sync",
    "triage": "triage watch",
    "writing": "set mv apply",
}
HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

SUBCOMMANDS = {
    "resolvers": ("show", "run", "log", "test"),
    "schedule": ("list", "run", "pause", "resume", "tail"),
    "sync": ("setup", "status", "merge"),
}

# Their arguments may begin with a dash, as in `-excluded` and `-1`.
TAKE_DASHES = ("search", "context", "set")

EVERYDAY = {
    "add": "Write a draft to intake.",
    "search": "Find pages by their words or their meaning.",
    "triage": "Promote the drafts that are ready, and hold the rest.",
    "check": "Report problems in the vault.",
    "undo": "Undo the last transaction, or any other.",
}

GROUPS = {
    "Set up": "init adopt sync watch schedule index completion",
    "Read": "show list links backlinks context log",
    "Intake": "review promote discard import observe observations",
    "Edit": "set mv merge apply reweave graduate",
    "Health": "status doctor report score verify supersede archive",
    "Outside": "enrich integrity resolvers budget",
    "Sharing": "mcp serve token agent export",
}
