"""Reads cases and files that were stored in an older form. They take the present one when they next change.

Format 1 grew over time, so any field that its first version lacked may be missing.
"""

from collections import defaultdict
from typing import Any

from owl_core.contracts.levels import Kind, Urgency

Stored = dict[str, Any]
_SAME = ("number", "person", "channel", "account", "group", "unreachable", "contact", "opened", "updated")


def is_format_1(stored: object) -> bool:
    return isinstance(stored, dict) and stored.get("v") == 1


def usual_urgency(kind: str, *, paged: bool = False) -> Urgency:
    """For a record from before there were urgencies."""
    return Kind(kind).urgency.at_least(Urgency.TODAY if paged else Urgency.NOTE)


def with_urgency(stored: Any) -> Any:
    """A case from before there were urgencies was reached by a teacher's first message, if at all."""
    if not isinstance(stored, dict) or "urgency" in stored or "log" not in stored:
        return stored
    first = {each["what"]: each["at"] for each in reversed(stored["log"])}
    paged = bool(stored.get("asked_at") or {"paged", "nobody_to_page"} & set(first))
    urgency = usual_urgency(stored.get("kind", Kind.NONE), paged=paged)
    return stored | {"urgency": urgency, "reached_at": first.get("first_word", 0)}


def with_watch(stored: Any) -> Any:
    """An emergency that is being paged when OWL is upgraded goes on as one. No older one starts to ring."""
    if not isinstance(stored, dict) or "watch" in stored or "log" not in stored:
        return stored
    lately = [Kind(each) for each in stored.get("lately", ())]
    pressing = max((each.urgency for each in lately), key=lambda each: each.rank, default=Urgency.NONE)
    running = (stored["phase"].get("paging") or {}).get("running") and not stored["reached_at"]
    grave = [each for each in lately if running and each.urgency is Urgency.NOW]
    own = next((each for each in grave if not each.is_friend), Kind.NONE)
    watch = {"kind": own, "emergency": own is not Kind.NONE, "friend": Kind.FRIEND_NOW in grave}
    times = dict.fromkeys(("since", "heard_at", "silent_since"), stored["updated"]) if grave else {}
    return stored | {"pressing": pressing, "watch": watch | times}


def case_from_1(stored: Stored) -> Stored:
    old: Stored = defaultdict(int, stored)
    kind = Kind(old["kind"] or Kind.NONE)
    if "seen" not in stored:  # It was stored before there were episodes.
        if kind.level.is_crisis:
            old["seen"], old["alarmed_at"] = [kind], old["updated"]
        old["paged_at"] = old["opened"] if kind.pages or old["asked"] or old["awaiting_since"] else 0
    log = _log(old)
    return {name: stored[name] for name in _SAME if name in stored} | {
        "kind": kind,
        "abuse": bool(old["abuse"] or kind.is_abuse),
        "lately": old["seen"] or [],
        "alarmed_at": old["alarmed_at"],
        "asked_at": old["opened"] if old["asked"] else 0,
        "readers": {each["by"]: {"looked_at": each["at"]} for each in log if each["what"] == "looked"},
        "phase": _phase(old),
        "log": log,
    }


def _phase(old: Stored) -> Stored:
    paging = {
        "since": old["awaiting_since"] or old["paged_at"],
        "repeats": old["repeats"],
        "running": bool(old["awaiting_since"]),
    }
    if old["state"] == "closed":
        return {"name": "closed", "by": old["handler"] or ""}
    if old["state"] == "acknowledged":
        held = {"name": "held", "holder": old["handler"], "acted_at": old["acted_at"]}
        held |= {"paging": paging if old["awaiting_since"] else None, "waiting_since": old["waiting_since"]}
        talk = {"since": old["talk_since"], "wrote_at": old["wrote_at"], "writer": old["introduced"] or ""}
        return held | talk | {"name": "talking"} if old["talking"] else held
    if old["paged_at"]:
        told = bool(old["told_unanswered"] or old["taken_at"])
        return {"name": "paged", "paging": paging, "student_told": told}
    return {"name": "listed", "suspected": old["suspected"] or Kind.NONE}


def _log(old: Stored) -> list[Stored]:
    """First times, outcomes and the follow-up date were fields, and are now entries."""
    log = [dict(each) for each in old["log"] or ()]
    for what in ("paged", "taken", "first_word"):
        at = old[f"{what}_at"]
        if at and not any(each["at"] == at and each["what"] in (what, "nobody_to_page") for each in log):
            log.append({"at": at, "what": what})
    if old["state"] == "closed":
        log = [each for each in log if (each["what"], each["at"]) != ("closed", old["updated"])]
        closing = {"at": old["updated"], "what": "closed", "by": old["handler"] or ""}
        log.append(closing | {"outcomes": old["outcomes"] or [], "remind_at": old["remind_at"]})
    return sorted(log, key=lambda each: each["at"])


def file_from_1(stored: Stored) -> Stored:
    triggers, lines, notes = (stored.get(name, []) for name in ("triggers", "lines", "notes"))
    entries = [each | {"role": "denial" if each["reason"] == "denial" else "trigger"} for each in triggers]
    entries += [
        line
        for line in lines
        if not any(line["at"] == each["at"] and line["text"] in each["text"] for each in triggers)
    ]
    entries += [each | {"role": "teacher" if each.get("sent") else "note"} for each in notes]
    return {"entries": sorted(entries, key=lambda each: each["at"]), "nickname": stored.get("nickname", "")}
