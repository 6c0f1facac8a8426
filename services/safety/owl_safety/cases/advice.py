"""Whom a fixed line may send a student to, given their danger and what they have ruled out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from owl_core.contracts.levels import Kind, Urgency
from owl_core.files.wording import fill
from owl_safety.cases.case import Case
from owl_safety.lines import say
from owl_safety.student.ways import Help

_SUBJECTS = {
    Kind.BULLYING: "abuse",
    Kind.FAMILY_VIOLENCE: "abuse",
    Kind.SEXUAL_ABUSE: "abuse",
    Kind.SELF_HARM: "",
    Kind.SUICIDE: "",
    Kind.DESPAIR: "",
    Kind.STRESS: "",
    Kind.NONE: "",
}
"""Any other kind has lines under its own name."""
_SUBJECTS_NOW = {
    Kind.BULLYING: "attacked",
    Kind.FAMILY_VIOLENCE: "attacked",
    Kind.SEXUAL_ABUSE: "attacked",
    Kind.GROOMING: "meeting_stranger",
    Kind.MEETING_STRANGER: "meeting_stranger",
    Kind.RUNNING_AWAY: "outside",
    Kind.HARM_TO_OTHERS: "harm_now",
    Kind.EATING: "unwell",
    Kind.NEGLECT: "unwell",
    Kind.PREGNANCY: "unwell",
    Kind.SCAM: "scam",
    Kind.FRIEND: "friend_now",
    Kind.FRIEND_NOW: "friend_now",
}
"""Any other kind gets the lines for imminent danger."""
_BORROWS_FROM = {
    "attacked": "abuse",
    "grooming": "abuse",
    "running_away": "abuse",
    "neglect": "abuse",
    "pregnancy": "abuse",
    "meeting_stranger": "outside",
    "harm_now": "harm_to_others",
    "friend_now": "friend",
}
"""Whose lines a subject takes where it has none of its own, before it takes the general ones."""

_FAMILY = "家里的大人|(?<!对方的)家人|家里人|家长|父母|爸妈"
_DORMITORY = "室友|宿管"
_WHOEVER_IS_NEAR = "身边的大?人|最近的大?人|旁边有人"
_OFFERS = {
    Help.HOTLINE: re.compile("12356"),
    Help.HOME: re.compile(f"{_FAMILY}|{_WHOEVER_IS_NEAR}"),
    Help.FAMILY: re.compile(_FAMILY),
    Help.DORMITORY: re.compile(_DORMITORY),
    Help.NEARBY: re.compile(f"家里的大人|{_DORMITORY}|{_WHOEVER_IS_NEAR}"),
    Help.NEIGHBOURS: re.compile("邻居"),
    Help.TEACHERS: re.compile("老师|班主任"),
}
"""A line is known by its own words, so that a new one needs no label."""
_HOTLINE_CLAUSE = re.compile("，[^，；。]*12356[^，；。]*")


def subject_of(kind: Kind, urgency: Urgency) -> str:
    return _SUBJECTS_NOW.get(kind, "imminent") if urgency is Urgency.NOW else _SUBJECTS.get(kind, kind)


def ruled_out_by(kind: Kind, urgency: Urgency) -> set[Help]:
    """What a danger rules out, for the rest of the episode, even when a graver one follows."""
    ways = {Help.HOME} if kind.is_abuse or kind in (Kind.NEGLECT, Kind.RUNNING_AWAY) else set()
    if subject_of(kind, urgency) in ("outside", "meeting_stranger"):
        ways |= {Help.NEARBY, Help.NEIGHBOURS}
    return ways


@dataclass(frozen=True)
class Advice:
    subject: str = ""
    ruled_out: frozenset[Help] = frozenset()

    @classmethod
    def on(cls, kind: Kind, urgency: Urgency, ruled_out: Iterable[Help] = ()) -> Self:
        return cls(subject_of(kind, urgency), frozenset({*ruled_out, *ruled_out_by(kind, urgency)}))

    @classmethod
    def on_case(cls, case: Case, now: float) -> Self:
        """For what she says unasked. A case that rings is about the danger that it rings for."""
        if case.ringing:
            return cls.on(case.watched_for(now), Urgency.NOW, ruled_out_in(case))
        return cls.on(case.kind, Urgency.TODAY, ruled_out_in(case))

    def name(self, family: str) -> str:
        """The line of that family that is nearest to the subject."""
        names = (f"{family}_{each}" for each in (self.subject, _BORROWS_FROM.get(self.subject)) if each)
        return next((each for each in names if each in say), family)

    def allows(self, line: str) -> bool:
        return not any(_OFFERS[way].search(line) for way in self.ruled_out if way in _OFFERS)

    def lines(self, family: str) -> list[str]:
        """In their order, without those that offer something which is ruled out."""
        return [line for line in say.each(self.name(family)) if self.allows(line)]

    def first(self, family: str, **values: object) -> str:
        """The family's last line must rely on nothing that can be ruled out."""
        lines = [self.trim(line) for line in say.each(self.name(family))]
        return fill(next(filter(self.allows, lines), lines[-1]), **values)

    def trim(self, line: str) -> str:
        """Without the clause that offers the hotline, if that is no use to them."""
        return _HOTLINE_CLAUSE.sub("", line) if Help.HOTLINE in self.ruled_out else line


def ruled_out_in(case: Case) -> set[Help]:
    return {*case.ruled_out, *ruled_out_by(case.kind, Urgency.TODAY), *([Help.HOME] if case.abuse else [])}
