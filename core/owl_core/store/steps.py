"""The writes that a commit may hold.

Redis cannot undo the first half of a script, so nothing may fail once the first write is made. The
arguments of each step are checked here, as it is planned, and commit.lua checks its key before it writes.
To allow another command, add its forms here and the type of key that it needs there.
"""

import re

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}").fullmatch
_COUNT = re.compile(r"0|[1-9][0-9]{0,14}").fullmatch
_MILLISECONDS = re.compile(r"[1-9][0-9]{0,14}").fullmatch
_SCORE = re.compile(r"[-+]?(inf|[0-9]{1,30}(\.[0-9]{1,30})?(e[-+]?[0-9]{1,2})?)").fullmatch


def is_well_formed(step: list[str]) -> bool:
    """Whether Redis is sure to accept these arguments. KEEP and ERASE are defined in commit.lua."""
    match step:
        case ["KEEP", _, _, _, ttl, date, too_old]:
            return bool(_MILLISECONDS(ttl) and _SCORE(date) and _SCORE(too_old))
        case ["ERASE", _, _, at, ttl]:
            return bool(_SCORE(at) and _MILLISECONDS(ttl))
        case (
            ["DEL" | "UNLINK", _, *_]
            | ["PERSIST", _]
            | ["RENAME", _, _]
            | ["SET", _, _]
            | ["SET", _, _, "NX"]
            | ["HSETNX", _, _, _]
            | ["HDEL" | "ZREM" | "SADD" | "SREM" | "LPUSH" | "RPUSH", _, _, *_]
        ):
            return True
        case ["SET", _, _, "PX", ttl] | ["SET", _, _, "NX", "PX", ttl] | ["PEXPIRE", _, ttl]:
            return bool(_MILLISECONDS(ttl))
        case ["HSET", _, *fields] | ["XADD", _, "*", *fields]:
            return _are_pairs(fields)
        case ["XADD", _, "MAXLEN", "~", most, "*", *fields] | ["XADD", _, "MAXLEN", most, "*", *fields]:
            return bool(_COUNT(most)) and _are_pairs(fields)
        case ["XDEL", _, entry] | ["XTRIM", _, "MINID", entry]:
            return all(map(_COUNT, entry.split("-", 1)))
        case ["ZADD", _, score, _] | ["ZADD", _, "NX" | "XX" | "GT" | "LT", score, _]:
            return bool(_SCORE(score))
        case ["ZREMRANGEBYSCORE", _, least, most]:
            return bool(_SCORE(least.removeprefix("(")) and _SCORE(most.removeprefix("(")))
        case ["ZREMRANGEBYRANK" | "LTRIM", _, first, last]:
            return bool(_INTEGER(first) and _INTEGER(last))
    return False


def _are_pairs(fields: list[str]) -> bool:
    return bool(fields) and len(fields) % 2 == 0
