"""Typed values in Redis keys."""

import random
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

REVISION_CHARS = 24
_revisions = random.Random()
"""They need only differ, and a secret would cost a system call each."""


class Record(BaseModel):
    """To change a record, add a field with a default. Anything else needs a new `v` and a migration."""

    model_config = ConfigDict(defer_build=True)

    v: Literal[1] = 1

    def encode(self) -> str:
        """JSON that opens with a random revision, so a commit can tell cheaply whether a key changed."""
        return f'{{"rev":"{_revisions.getrandbits(64):016x}",{self.model_dump_json()[1:]}'


R = TypeVar("R", bound=Record)


@dataclass(frozen=True, slots=True)
class Key(Generic[R]):
    name: str
    shape: type[R]
    ttl: float
    person: str = ""
    """Whose erasure deletes this key."""
    dated: bool = False
    """Belongs to one message, so it survives an erasure that was asked for before that message."""


def personal_prefix(person: str) -> str:
    return f"owl:p:{person}:"


def personal_key(person: str, name: str, shape: type[R], ttl: float, *, dated: bool = False) -> Key[R]:
    """The only kind of key that may hold anything a person wrote."""
    return Key(personal_prefix(person) + name, shape, ttl, person, dated)


def index_key(person: str) -> str:
    return personal_prefix(person) + "index"


def tombstone_key(person: str) -> str:
    return f"owl:erased:{person}"


def stream_key(stream: str) -> str:
    return f"owl:stream:{stream}"
