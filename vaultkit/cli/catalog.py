"""The table of commands and their modules. Only the module of the command that runs is imported."""

# A command is the function of its name in a module of commands/, with `_` added where Python has the word.
_MODULES = {
    "absorb": "absorb",
    "agents": "mcp serve token grant agent claim",
    "ask": "ask",
    "completion": "completion",
    "editing": "edit append new",
    "evidence": "evidence",
    "health": "check doctor status report score verify supersede archive merge",
    "history": "log changes undo",
    "housekeeping": "split rm tags relink",
    "intake": "add observe observations review promote discard triage watch",
    "outside": "import export enrich integrity",
    "reading": "show list links backlinks search context",
    "resolvers": "resolvers budget",
    "schedule": "schedule",
    "setup": "init adopt index",
    "sync": "sync",
    "tasks": "tasks",
    "writing": "set mv apply graduate reweave",
}
HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

SUBCOMMANDS = {
    "resolvers": ("show", "run", "log", "test"),
    "schedule": ("list", "run", "pause", "resume", "tail"),
    "sync": ("setup", "status", "merge"),
}

# Their arguments may begin with a dash, as in `-excluded` and `-1`.
TAKE_DASHES = ("search", "context", "set", "edit", "append", "new")

EVERYDAY = {
    "init": "Set up this folder, or try things out with `init --demo DIR`.",
    "import": "Turn a meeting, a document or a web page into a draft.",
    "absorb": "Quote a meeting on the pages that it speaks of.",
    "ask": "Answer a question, with quotes that you can check.",
    "evidence": "Check that each claim's source says it.",
    "triage": "Promote the drafts that are ready, and hold the rest.",
    "undo": "Undo the last transaction, or any other.",
}

GROUPS = {
    "Set up": "adopt sync watch schedule index completion",
    "Read": "search show list tasks links backlinks context log changes",
    "Intake": "add review promote discard observe observations",
    "Edit": "edit append new set apply",
    "Organize": "mv rm split merge tags relink reweave graduate",
    "Health": "check status doctor report score verify supersede archive",
    "Outside": "enrich integrity resolvers budget",
    "Sharing": "mcp serve token grant agent claim export",
}
