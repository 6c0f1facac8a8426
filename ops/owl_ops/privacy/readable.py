"""An export, sorted for a page that a parent can read."""

from collections.abc import Mapping
from typing import Any

from owl_memory.admin import RULES, Conversation, Facts, Worries, say
from owl_safety.admin import Onboarding, Trend, exported_cases


def sections(export: Mapping[str, Any]) -> dict[str, Any]:
    """`other` counts the records that have no section. The JSON holds those too."""
    left = {name: record["value"] for name, record in export["records"].items()}

    def take(prefix: str) -> list[Any]:
        return [left.pop(name) for name in sorted(left) if name.startswith(prefix)]

    cases, past, used = exported_cases(left)
    for name in used:
        left.pop(name, None)
    slots = [pair for each in take("facts") for pair in Facts.model_validate(each).slots.items()]
    facts = [(RULES[name].label, slot.value) for name, slot in slots if slot.value and name in RULES]
    worries = [worry for each in take("worries") for worry in Worries.model_validate(each).kept]
    return {
        "account": export["account"],
        "exported": export["exported"][:16].replace("T", " "),
        "history_hours": export["history_hours"],
        "chats": [Conversation.model_validate(each) for each in take("chat:")],
        "facts": facts + [(f"{say('worry')}（{worry.date}）", worry.text) for worry in worries],
        "cases": cases,
        "past": past,
        "reviewed": [each["text"] for each in take("near-miss:") + take("mark:")],
        "low_days": [day for each in take("trend") for day in sorted(Trend.model_validate(each).low)],
        "consent": next((Onboarding.model_validate(each).consent for each in take("standing")), None),
        "other": len(left),
    }
