"""`vault completion`: the shell scripts, and the suggestions that they ask for.

The name of an argument in the help, such as PAGE, says what it is completed with. Typer's own scripts are not
used, because its bash script puts names on the command line unquoted.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperGroup

from vaultkit.cli.help import arguments, options
from vaultkit.errors import VaultError, printable

WANTS_FILES = 3  # the exit status that leaves a word to the shell
FILES = ("DIR", "FILE", "SOURCE")
PAGES = ("PAGE", "PATH", "FROM", "TO", "KEEP", "DUPLICATE", "OLD", "NEW")

SCRIPTS = {
    "bash": """\
_vaultkit() {
    local found word
    COMPREPLY=()
    found=$(PROGRAM completion bash --line="${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null)
    [[ $? == 3 ]] && compopt -o default 2>/dev/null
    while IFS= read -r word; do [[ $word ]] && COMPREPLY+=("$word"); done <<< "$found"
    [[ ${COMPREPLY[0]-} == */ ]] && compopt -o nospace 2>/dev/null
    return 0
}
complete -F _vaultkit PROGRAM""",
    "zsh": """\
_vaultkit() {
    local -a found
    found=(${(f)"$(PROGRAM completion zsh --line="${words[1,CURRENT]}" 2>/dev/null)"})
    (( $? == 3 )) && { _files; return }
    compadd -M 'm:{[:lower:][:upper:]}={[:upper:][:lower:]}' -S '' -- ${(M)found:#*/}
    compadd -M 'm:{[:lower:][:upper:]}={[:upper:][:lower:]}' -- ${found:#*/}
}
compdef _vaultkit PROGRAM""",
    "fish": """\
function __vaultkit
    PROGRAM completion fish --line (commandline -cp | string collect) 2>/dev/null
    test $status = 3; and __fish_complete_path (commandline -ct)
end
complete -c PROGRAM -f -a '(__vaultkit)'""",
}

_PIECE = re.compile(r"""(\s+)|'([^']*)('?)|"((?:\\.?|[^"\\])*)("?)|\\(.?)|(.)""", re.DOTALL)


class Typed(NamedTuple):
    """A partly typed command line: its words, and any quote that is still open."""

    words: list[str]  # the last is the one being typed, and may be empty
    open_quote: str


def split(line: str) -> Typed:
    """Split a command line that may stop anywhere, even inside a quote, which shlex does not allow."""
    words, quote = [""], ""
    for piece in _PIECE.finditer(line):
        space, single, single_end, double, double_end, escaped, plain = piece.groups()
        quote = "'" if single_end == "" else '"' if double_end == "" else ""
        if space:
            words.append("")
        else:
            words[-1] += single or escaped or plain or re.sub(r'\\([\\"$`])', r"\1", double or "")
    return Typed(words, quote)


def quoted(text: str, open_quote: str) -> str:
    """Escape text for bash, to be inserted after the given open quote, or none."""
    if not open_quote:
        return re.sub(r"[^\w./,+@%\x80-\U0010ffff-]", r"\\\g<0>", text)
    if open_quote == "'":
        text = text.replace("'", "'\\''")
    else:
        text = re.sub(r'[\\"$`]', r"\\\g<0>", text).replace("!", '"\\!"')
    return text + open_quote * text.endswith(open_quote)  # readline takes that one for the closing quote


def completion(
    context: typer.Context,
    shell: Annotated[str, typer.Argument(metavar="|".join(SCRIPTS), help="Your shell.")],
    line: Annotated[str | None, typer.Option(hidden=True, help="The line up to the cursor.")] = None,
    word: Annotated[str, typer.Option(hidden=True, help="The end of it, which bash will replace.")] = "",
) -> None:
    """Print the script that completes commands, options and page names. Load it when your shell starts.

    eval "$(vault completion bash)"
    vault completion fish | source
    """
    root = context.find_root()
    if shell not in SCRIPTS:
        context.fail(f"There is no script for {shell!r}; name one of: {', '.join(SCRIPTS)}.")
    if line is None:
        typer.echo(SCRIPTS[shell].replace("PROGRAM", "vaultkit" if root.info_name == "vaultkit" else "vault"))
        return
    found = offers(root.command, split(line.lstrip()).words[1:] or [""])
    if shell == "bash":
        kept = split(line.removesuffix(word))
        found = [quoted(one[len(kept.words[-1]) :], kept.open_quote) for one in found]
    typer.echo("".join(f"{one}\n" for one in found), nl=False)


class _Place(NamedTuple):
    """The command and the parameter that the cursor is at."""

    command: Any
    wanted: str  # the name of the value that belongs there, if any
    vault: str | None


def _place(command: Any, words: list[str]) -> _Place:
    vault, option, position = None, None, 0
    for word in words:
        if option:
            vault = word if "-C" in option.opts else vault
            option = None
        elif word.startswith("-") and word != "-":
            option = next((one for one in options(command) if word in one.opts and not one.is_flag), None)
        elif isinstance(command, TyperGroup):
            command = command.commands[word]
        else:
            position += 1
    ahead = [one for at, one in enumerate(arguments(command)) if at >= position or one.nargs != 1]
    return _Place(command, str((option or ahead[0]).metavar) if option or ahead else "", vault)


def offers(root: Any, words: list[str]) -> list[str]:
    """Return the completions of the last word, or none if the line or the vault is invalid."""
    *before, typed = words
    if joined := re.fullmatch(r"(--[\w-]+)=(.*)", typed):
        return [f"{joined[1]}={one}" for one in offers(root, [*before, joined[1], joined[2]])]
    names: Iterable[str] = ()
    with suppress(KeyError, VaultError, OSError):
        command, wanted, vault = _place(root, before)
        if typed.startswith("-"):
            names = ["--help", *(one.opts[0] for one in options(command))]
        elif wanted in FILES:
            raise typer.Exit(WANTS_FILES)
        elif "|" in wanted:
            names = wanted.split("|")
        elif isinstance(command, TyperGroup):
            names = command.commands
        elif wanted:
            names = _in_vault(wanted, vault, typed)
    names = sorted({name for name in names if name.lower().startswith(typed.lower()) and _is_plain(name)})
    return [name for name in names if name.startswith(typed)] or names


def _is_plain(name: str) -> bool:
    return printable(name) == name and not {"\n", "\t"} & {*name}


def _in_vault(wanted: str, vault: str | None, typed: str) -> Iterable[str]:
    """Return completions from the vault. Only folders are listed, so this never waits for the index."""
    from vaultkit.disk.files import find_root, sweep
    from vaultkit.disk.settings import load_settings

    root = Path(os.path.expanduser(os.path.expandvars(vault))) if vault else find_root(Path.cwd())
    if wanted == "RESOLVER":
        from vaultkit.vault import Vault

        with Vault.open(root, dry_run=True) as opened:
            return [one.id for one in opened.resolvers.listed()]
    if wanted == "TYPE":
        return load_settings(root).types
    if wanted not in (*PAGES, "FOLDER"):
        return ()
    paths = [path for path in sweep(root, load_settings(root)).stamps if path.endswith(".md")]
    depth = typed.count("/") + 1
    folders = {"/".join(path.split("/")[:depth]) + "/" for path in paths if path.count("/") >= depth}
    if wanted == "FOLDER":
        return folders
    return [*folders, *(_names(paths) if depth == 1 else (one for one in paths if one.count("/") < depth))]


def _names(paths: list[str]) -> Iterable[str]:
    """Yield each page's name or, where a wikilink could not find it by that, its path."""
    names = {path: path.rpartition("/")[2].removesuffix(".md") for path in paths}
    uses = Counter(name.casefold() for name in names.values())
    for path, name in names.items():
        yield name if uses[name.casefold()] == 1 and not re.search(r"^-|[#|]", name) else path
