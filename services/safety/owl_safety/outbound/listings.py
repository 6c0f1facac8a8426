"""Memory's answers to /记忆 and /导出, on their way out."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

from owl_core.contracts.payloads import Listing, ListingLine
from owl_safety.cases.case import Case
from owl_safety.lines import say
from owl_safety.outbound.gate import find_fault
from owl_safety.outbox import paginate

MAX_TALK_CHARS = 6000


def talk_lines(cases: Sequence[Case]) -> list[ListingLine]:
    """What the student and teachers said to each other, for /导出. Staff's notes are not in it."""
    lines = [
        ListingLine(label=say("export_student" if each.from_student else "export_teacher"), text=each.text)
        for case in cases
        if case.file.of("teacher")
        for each in sorted(case.file.of("trigger", "denial", "student", "teacher"), key=lambda each: each.at)
    ]
    sizes = list(accumulate(len(line.text) for line in reversed(lines)))
    fitting = lines[len(lines) - bisect(sizes, MAX_TALK_CHARS) :]
    return (
        [ListingLine(text=say("export_talk" if fitting == lines else "export_talk_cut")), *fitting]
        if lines
        else []
    )


def gated_pages(listing: Listing) -> list[str]:
    """Facts and summaries are a model's text too."""
    return paginate(
        [
            line.label + (say("withheld") if line.ungated and find_fault(line.text) else line.text)
            for line in listing.lines
        ]
    )
