"""Named logins and their sessions, in Redis."""

import asyncio
import hashlib
import hmac
import re
import secrets
from enum import StrEnum

from pydantic import Field

from owl_core import clock
from owl_core.clock import DAY
from owl_core.contracts.events import Origin, new_id
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_core.text import fold, narrow
from owl_ops.storage.keys import SESSIONS, USERS
from owl_safety.admin import announce_departure, audit, remove_phone

LOGIN_TTL = 3650 * DAY
PASSWORD_CHARS = range(10, 201)
MIN_DISTINCT_CHARS = 5
SCRYPT_COST = (2**13, 8, 10)
"""N, r and p: much work in only 8 MiB, which a small host can spare."""

_NAME = re.compile(r"\w[\w.-]{0,31}")


class Role(StrEnum):
    COUNSELLOR = "counsellor"
    TECHNICIAN = "technician"


class BadLogin(ValueError):
    """The message says what is wrong and what would be right."""


class Login(Record):
    name: str
    role: Role
    password_hash: str
    stamp: str = Field(default_factory=new_id)
    """Changes with the password, which ends every session that holds the old stamp."""
    changed: float = Field(default_factory=clock.now)

    @property
    def signature(self) -> str:
        """How this login is named in the audit trail."""
        return f"console:{self.name}"


class LoginSession(Record):
    name: str
    stamp: str
    csrf: str = Field(default_factory=lambda: secrets.token_urlsafe(24))


def tidy_name(text: str) -> str:
    """Phones capitalise, and Chinese keyboards type wide letters."""
    return fold(text).strip()


def _login_key(name: str) -> Key[Login]:
    return Key(USERS + name, Login, LOGIN_TTL)


def _session_key(token: str, seconds: float = 0) -> Key[LoginSession]:
    return Key(SESSIONS + hashlib.sha256(token.encode(errors="replace")).hexdigest(), LoginSession, seconds)


async def _hash(password: str, salt: str, cost: tuple[int, ...]) -> str:
    n, r, p = cost
    secret = narrow(password).encode(errors="replace")
    digest = await asyncio.to_thread(hashlib.scrypt, secret, salt=salt.encode(), n=n, r=r, p=p, dklen=32)
    return f"scrypt${n}${r}${p}${salt}${digest.hex()}"


async def _new_hash(name: str, password: str) -> str:
    if len(password) not in PASSWORD_CHARS:
        raise BadLogin(f"A password has {PASSWORD_CHARS[0]} to {PASSWORD_CHARS[-1]} characters.")
    if len(set(password)) < MIN_DISTINCT_CHARS or tidy_name(password) == name:
        raise BadLogin("That password is too easy to guess. A few unrelated words make a good one.")
    return await _hash(password, secrets.token_hex(16), SCRYPT_COST)


async def password_fits(login: Login | None, password: str) -> bool:
    """It takes as long for a name that does not exist, so that timing gives no name away."""
    if login is None:
        await _hash(password, "nobody", SCRYPT_COST)
        return False
    _, *cost, salt, _ = login.password_hash.split("$")
    return hmac.compare_digest(await _hash(password, salt, tuple(map(int, cost))), login.password_hash)


async def find(store: Store, name: str) -> Login | None:
    return await store.read(_login_key(name)) if _NAME.fullmatch(name := tidy_name(name)) else None


async def everyone(store: Store) -> list[Login]:
    keys = {str(key) async for key in store.redis.scan_iter(f"{USERS}*", count=1000)}
    return [login for key in sorted(keys) if (login := await find(store, key.removeprefix(USERS)))]


async def add(store: Store, by: str, name: str, role: Role, password: str) -> Login:
    if not _NAME.fullmatch(name := tidy_name(name)):
        raise BadLogin("A name is up to 32 letters, Chinese characters, digits, dots and dashes.")
    login = Login(name=name, role=role, password_hash=await _new_hash(name, password))

    async def put(tx: Transaction) -> None:
        if await tx.load(_login_key(name)):
            raise BadLogin(f"{name} already has a login. `owl console user password {name}` changes it.")
        tx.put(_login_key(name), login)
        audit(tx, by, "console.user.add", name, role)

    await store.transact(Origin(), put)
    return login


async def change_password(store: Store, by: str, name: str, password: str) -> None:
    password_hash = await _new_hash(tidy_name(name), password)

    async def put(tx: Transaction) -> None:
        old = await _existing(tx, name)
        tx.put(_login_key(old.name), Login(name=old.name, role=old.role, password_hash=password_hash))
        audit(tx, by, "console.user.password", old.name)

    await store.transact(Origin(), put)


async def remove(store: Store, by: str, name: str) -> None:
    async def delete(tx: Transaction) -> None:
        login = await _existing(tx, name)
        tx.delete(_login_key(login.name))
        audit(tx, by, "console.user.remove", login.name)
        await remove_phone(tx, by, login.signature)
        announce_departure(tx, login.signature)

    await store.transact(Origin(), delete)


async def _existing(tx: Transaction, name: str) -> Login:
    if login := await tx.load(_login_key(tidy_name(name))):
        return login
    raise BadLogin(f"There is no login named {name}. See `owl console user list`.")


async def begin_session(store: Store, login: Login, seconds: float) -> str:
    """Returns the cookie's value, of which Redis holds only a hash."""
    token = secrets.token_urlsafe(32)

    async def put(tx: Transaction) -> None:
        tx.put(_session_key(token, seconds), LoginSession(name=login.name, stamp=login.stamp))
        audit(tx, login.signature, "console.login")

    await store.transact(Origin(), put)
    return token


async def resume_session(store: Store, token: str) -> tuple[Login, LoginSession] | None:
    session = await store.read(_session_key(token)) if token else None
    login = await find(store, session.name) if session else None
    return (login, session) if session and login and login.stamp == session.stamp else None


async def end_session(store: Store, token: str) -> None:
    await store.redis.delete(_session_key(token).name)
