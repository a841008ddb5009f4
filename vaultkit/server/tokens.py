"""Bearer tokens for HTTP, one for each agent. Only the hash is kept, beside the machine's config."""

import hashlib
import hmac
import os
import re
import secrets
from datetime import date
from pathlib import Path
from typing import NamedTuple

from vaultkit.disk.atomic import remove, sync_folder
from vaultkit.disk.machine import machine_file
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.paths import fold
from vaultkit.state.store import StateFile

_SHA256 = re.compile(r"[0-9a-f]{64}")


class TokenRecord(NamedTuple):
    """What is stored of one token."""

    agent: str
    created: str
    sha256: str  # a token is 256 random bits, so a slow hash would add nothing


class TokenList(NamedTuple):
    """A vault's tokens, and the token files that could not be read."""

    holders: list[TokenRecord]
    problems: list[str]  # for the owner: each names a file whose token does not work

    def agent_of(self, token: str) -> str | None:
        """Return the agent that has this token, comparing in constant time."""
        digest = _digest(token)
        matches = [one.agent for one in self.holders if hmac.compare_digest(one.sha256, digest)]
        return matches[0] if matches else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


class TokenStore:
    """Token files, one for each agent. They are read at every request, so a change needs no restart."""

    def __init__(self, root: Path, *, dry_run: bool = False) -> None:
        self._folder = machine_file().parent / "tokens" / _digest(os.fspath(root))[:16]
        self._dry_run = dry_run

    def load_tokens(self) -> TokenList:
        """Read all tokens. A file that cannot be read disables only its own token."""
        holders, problems = [], []
        for file in sorted(self._folder.glob("*.json")):
            try:
                holders.append(_read(file))
            except FileNotFoundError:
                continue  # revoked just now
            except OSError as error:
                problems.append(
                    f"{file} cannot be read: {error.strerror}; until it can, its token is refused"
                )
            except VaultError as error:
                problems.append(str(error))
        return TokenList(sorted(holders), problems)

    def make(self, agent: str) -> str | None:
        """Create an agent's token and return it, or None in a dry run."""
        if (file := self._file(agent)).exists():
            raise RefusedError(
                f"{agent} has a token; to replace it, first run `vault token {agent} --revoke`"
            )
        if self._dry_run:
            return None
        token = f"vaultkit_{secrets.token_urlsafe(32)}"
        holder = TokenRecord(agent.strip(), date.today().isoformat(), _digest(token))
        StateFile(file).create(holder._asdict())
        return token

    def revoke(self, agent: str) -> None:
        if not (file := self._file(agent)).exists():
            raise VaultError(f"{agent} has no token; `vault token` lists those who have")
        if not self._dry_run:
            remove(file)
            sync_folder(self._folder)

    def _file(self, agent: str) -> Path:
        return self._folder / f"{_digest(fold(agent.strip()))[:16]}.json"


def _read(file: Path) -> TokenRecord:
    match StateFile(file).read():
        case None:
            raise FileNotFoundError(file)
        case {"agent": str(agent), "created": str(created), "sha256": str(digest)} if _SHA256.fullmatch(
            digest
        ):
            return TokenRecord(agent, created, digest)
    raise VaultError(f"{file} is damaged, so its token is refused; delete it, and make the token again")
