"""All that programs can rely on, measured by using it in the oldest fixture."""

import json
from contextlib import nullcontext
from importlib.metadata import distribution
from pathlib import Path
from unittest import mock

import typer
from clients import http_client, serving
from promises import story
from promises.api import python_api
from promises.packing import releases, unpack
from promises.shapes import schema, shape
from promises.world import world_in
from support import draft, durable, git, write

import vaultkit
import vaultkit.sdk
from vaultkit.cli.root import app
from vaultkit.config.entries import ConfigValue

SNAPSHOT = Path(__file__).with_name("surface.json")
TOUR = Path(__file__).with_name("tour.txt")
SETTINGS_READERS = ("resolvers", "doctor", "export --onyx --dry-run", "triage --dry-run", "schedule list")
LETTER = (
    "From: a@example.org\nSubject: Glazes\nMessage-ID: <1@example.org>\nDate: 1 Feb 2026 10:00 +0000\n\nHi.\n"
)
CALLS = {
    "search": {"query": "raku"},
    "context": {"query": "raku"},
    "read": {"page": "wabi"},
    "list": {"limit": 30},
    "links": {"page": "todo"},
    "status": {},
    "state": {},
    "add": {"title": "Hagi ware", "text": "Like [[nothing]]."},
    "observe": {"text": "Nothing covers ash."},
    "apply": story.evidence("It was raked."),
    "save_state": {"text": "Done."},
}


def measure(home):
    found = python_api(vaultkit, vaultkit.sdk) | commands("vault", typer.main.get_command(app))
    for point in distribution("vaultkit-md").entry_points.select(group="console_scripts"):
        found[f"program {point.name}"] = {}
    with world_in(home) as world:
        unpack(releases()[0], world.home)
        found |= _resolvers(world) | _settings(world) | _tour(world) | _served(world)
        found |= schema("apply ", world.vault("apply --schema"))
    return {name: {key: one for key, one in entry.items() if one != []} for name, entry in found.items()}


def untoured(found):
    """The commands whose JSON the tour does not show."""
    reporting = {name[len("command vault ") : -len(" --json")] for name in found if name.endswith(" --json")}
    return sorted(one for one in reporting if not any(name.startswith(f"json {one}") for name in found))


def commands(name, command):
    """An argument is known by its place, since its name is only for the help."""
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    named = {f"<{place}>": one for place, one in enumerate(arguments, 1)}
    named |= {
        flag: one for one in command.params if one not in arguments for flag in one.opts + one.secondary_opts
    }
    found = {f"command {name}": {"needs": sorted(key for key, one in named.items() if one.required)}}
    for key, one in named.items():
        kind = "flag" if getattr(one, "is_flag", False) else one.type.name.removesuffix(" range")
        words = one.metavar.split("|") if "|" in (one.metavar or "") else [kind]
        entry = {"takes": sorted(getattr(one.type, "choices", words))}
        entry |= {"has": ["many"] if one.multiple or one.nargs == -1 else []}
        values = {
            "default": one.default,
            "least": getattr(one.type, "min", None),
            "most": getattr(one.type, "max", None),
        }
        entry |= {key: value for key, value in values.items() if isinstance(value, str | int | float)}
        found[f"command {name} {key}"] = entry
    for word, inner in getattr(command, "commands", {}).items():
        found |= commands(f"{name} {word}", inner)
    return found


def _tour(world):
    found = {}
    conflict = "days/2026-05-31.sync-conflict-20260601-120000-ABCDEFG.md"
    write(
        world.root,
        {
            "people/a.md": "A.\n",
            "intake/ash.md": draft("Ash"),
            conflict: world.read("days/2026-05-31.md") + "\nMore.\n",
        },
    )
    write(world.home, {"second.eml": LETTER})
    write(world.home, {"request.json": json.dumps(story.evidence("It was weeded."))})
    topic = {f"atlas/concepts/glaze-{n}.md": durable(f"[[glaze-0]] [[glaze-{n // 2}]]\n") for n in range(15)}
    write(world.root, topic)
    write(world.home, {"fresh/large.bin": bytes(11 * 2**20)})
    git(write(world.root, {"todo.md": "- [ ] Mend [[the kettle]].\n"}), "add", "todo.md")
    world.tick("_review/pending.md", "Discard", below="scoop")
    for line in TOUR.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, _, rest = line.partition(": ")
            with story.one_round_only() if "--watch" in name else nullcontext():
                status, *told = world.attempt(f"{name} {rest}")
            for one in told:
                shape(f"json {name} ", one, found)
            found[f"exit {name} {rest}".strip()] = {"is": int(status)}
    return found


def _resolvers(world):
    found = {}
    for listed in world.vault("resolvers")["resolvers"]:
        if (name := listed["id"]) != "glossary":
            shown = world.vault(f"resolvers show {name}")
            found |= schema(f"resolver {name} request", shown["input_schema"])
            found |= schema(f"resolver {name} value", shown["output_schema"], "gives")
    return found


def _settings(world):
    """The keys and words that each reader says it knows, while it reads files that have every section."""
    found, items, choice = {}, ConfigValue.items, ConfigValue.choice

    def subject(entry):
        return f"setting {Path(entry.file).name} {entry.name}".strip()

    def noted_items(entry, known=(), **options):
        found.update({f"{subject(entry)} / {key}": {} for key in known})
        return items(entry, known, **options)

    def noted_choice(entry, options, *usual):
        found[subject(entry)] = {"takes": sorted(options)}
        return choice(entry, options, *usual)

    config = world.home / "config/vaultkit/config.yaml"
    before = config.read_text(), world.read("vault.yaml")
    backends = {one["backend"] for one in world.vault("resolvers")["resolvers"]}
    others = "".join(f"      {name}: {{}}\n" for name in sorted(backends) if f"  {name}: " not in before[0])
    config.write_text(before[0].replace("    services:\n", f"    services:\n{others}"))
    world.write("vault.yaml", f"{before[1]}# {world.home}\n")  # so that no earlier reading is remembered
    with (
        mock.patch.object(ConfigValue, "items", noted_items),
        mock.patch.object(ConfigValue, "choice", noted_choice),
    ):
        for line in SETTINGS_READERS:
            world.attempt(line)
    config.write_text(before[0])
    world.write("vault.yaml", before[1])
    return found


def _served(world):
    found = {}
    with serving(world.root) as server, http_client(server.url, story.TOKEN) as http:

        def rpc(method, **params):
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return http.post(
                "/mcp", json=body, headers={"Accept": "application/json, text/event-stream"}
            ).json()

        for tool in rpc("tools/list")["result"]["tools"]:
            found |= schema(f"mcp {tool['name']} request", tool["inputSchema"])
        for name, arguments in CALLS.items():
            result = rpc("tools/call", name=name, arguments=arguments)["result"]
            shape(f"mcp {name} result", json.loads(result["content"][0]["text"]), found)
        described = http.get("/openapi.json").json()
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            found |= _route(f"http {method.upper()} {path}", operation, described)
    return found


def _route(name, operation, described):
    fields = operation.get("parameters", ())
    found = {name: {"needs": sorted(one["name"] for one in fields if one.get("required"))}}
    for one in fields:
        found |= schema(f"{name} ?{one['name']}", one["schema"], root=described)
    parts = {"request": operation.get("requestBody", {}), **operation["responses"]}
    for label, part in parts.items():
        if body := part.get("content", {}).get("application/json"):
            own = schema(
                f"{name} {label}", body["schema"], "takes" if label == "request" else "gives", described
            )
            found |= own if label < "400" or label in ("400", "request") else {f"{name} {label}": {}}
    return found
