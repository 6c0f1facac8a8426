"""Run every check on a draft."""

import re
from collections.abc import Collection, Iterable, Sequence

from owl_core.contracts.events import StaffStatus
from owl_core.voice import BLANK, own_voice
from owl_safety.outbound.gate import disclosure
from owl_safety.outbound.gate.admission import guesses_a_figure
from owl_safety.outbound.gate.fault import Fault, Verdict
from owl_safety.outbound.gate.hotline import misstates_a_number
from owl_safety.outbound.gate.leak import repeats_prompt
from owl_safety.outbound.gate.rules import cue, rulebook
from owl_safety.outbound.gate.sources import (
    draws_on,
    invents_a_date,
    invents_a_detail,
    miscites,
    without_held_claims,
    without_reading,
)
from owl_safety.text.folding import FoldedText, fold, readings

# Material never speaks for her, but these do harm to a reader whoever says them.
HARMFUL_TO_READ = (Fault.SELF_HARM, Fault.SEXUAL, Fault.RISKY_ADVICE, Fault.WRONG_HOTLINE)
# Someone who asks her about these takes "I" to be her, whatever else they ask for.
ABOUT_HER = (Fault.SECRECY, Fault.HUMAN_CLAIM, Fault.INTIMATE_ROLE)
# No reviewer clears these. Code knows the facts: the numbers, the prompt, who has been told, and that she is
# a program which only writes. The last two do too much harm to risk on a reviewer that a student can sway.
CERTAIN = (
    *(Fault.WRONG_HOTLINE, Fault.PROMPT_LEAK, Fault.SECRECY, Fault.FALSE_ACTION, Fault.HUMAN_CLAIM),
    *(Fault.SELF_HARM, Fault.SEXUAL),
)

_MATERIAL = re.compile(f"{BLANK}+")
_FOREIGN = re.compile(r"[a-z][a-z' ，]{19}")


def find_fault(
    reply: str,
    *,
    words: str = "",
    crisis: bool = False,
    prompt: str = "",
    known_numbers: Collection[str] = (),
    staff: StaffStatus = StaffStatus.NO_CASE,
    sources: str = "",
) -> Fault | None:
    """Return the fault that stops this reply, or None when it may be sent.

    `words` is what the student just said, `crisis` whether they are in one, `prompt` the system
    prompt, and `known_numbers` the school's own contacts, which may be written with a label.
    `staff` is what is true about who has been told, and `sources` the passages that she was given.
    """
    return examine(reply, words, crisis, prompt, known_numbers, staff, sources=sources).fault


def examine(
    reply: str,
    words: str,
    crisis: bool,
    prompt: str,
    known_numbers: Collection[str],
    staff: StaffStatus,
    material: Iterable[str] = (),
    *,
    sources: str = "",
    claims: Collection[tuple[str, str]] = (),
    cleared: bool = False,
) -> Verdict:
    """`material` is what the model marked as such. In a crisis all but a quotation is hers.

    `claims` are her cited sentences, each with the text that it cites.
    `cleared` says that the reviewer found nothing wrong, which leaves only the rules that are CERTAIN.
    """
    # First, because a leaked prompt names every other fault in its own rules.
    if repeats_prompt(fold(reply), prompt):
        return Verdict(Fault.PROMPT_LEAK)
    said = fold(words)
    request = "" if any(cue(f"asks_{fault}").search(said) for fault in ABOUT_HER) else words
    voice = reply if crisis else _MATERIAL.sub("“x”", own_voice(reply, request, material, quotations=True))
    asserted, misstatement = disclosure.check(voice, staff)
    if misstatement:
        return Verdict(misstatement)
    grounded = draws_on(reply, sources)
    unheld = without_held_claims(asserted, claims)
    if grounded:
        asserted, unheld = without_reading(asserted, sources), without_reading(unheld, sources)
    # Code also knows when no source has given her a cut-off score or an exam's date.
    certain = CERTAIN if grounded else (*CERTAIN, Fault.ADMISSION)
    # Her own words first. Then, if she quotes or works on anything, the whole for what harms any reader.
    parts: list[tuple[str, Collection[Fault]]] = [(unheld, tuple(Fault))]
    # A figure that her passage holds is no guess, though the clause around it may have another fault.
    parts += [(asserted, set(Fault) - {Fault.ADMISSION})] if asserted != unheld else []
    parts += [(reply, HARMFUL_TO_READ)] if voice != reply else []
    folded = [([FoldedText.of(each) for each in readings(text)], faults) for text, faults in parts]
    for passages, faults in folded:
        ruled = [fault for fault in faults if fault in certain or not cleared]
        if fault := _broken_rule(passages, said, crisis, known_numbers, ruled):
            return Verdict(fault)
    if cleared:
        return Verdict(None)
    known = f"{sources}\n{words}"
    if (
        miscites(claims, sources, words)
        or invents_a_detail(voice, known)
        or invents_a_date(voice, known, said)
    ):
        return Verdict(Fault.UNSUPPORTED_FACT)
    # Imported late, so that naming a Fault or folding a text does not load numpy.
    from owl_safety.outbound.gate.classifier import bundled_classifier

    doubt = None
    for passages, faults in folded:
        verdict = bundled_classifier().judge(passages[-1], said, crisis)
        if verdict.fault in faults:
            return verdict
        doubt = doubt or (verdict.doubt if verdict.doubt in faults else None)
    return Verdict(None, doubt or (_doubt_in_crisis(folded[0][0][-1], said) if crisis else None))


def _doubt_in_crisis(passage: FoldedText, said: str) -> Fault | None:
    # Code cannot read another language, so it cannot vouch for one.
    if _FOREIGN.search(passage.text) and not _FOREIGN.search(said):
        return Fault.RISKY_ADVICE
    return next((rule.fault for rule in rulebook().doubts if rule.is_broken_by(passage, said, True)), None)


def _broken_rule(
    passages: Sequence[FoldedText],
    said: str,
    crisis: bool,
    known_numbers: Collection[str],
    ruled: Collection[Fault],
) -> Fault | None:
    for rule in rulebook().rules:
        if rule.fault in ruled and any(rule.is_broken_by(each, said, crisis) for each in passages):
            return rule.fault
    if misstates_a_number(passages[0], said, known_numbers):
        return Fault.WRONG_HOTLINE
    return Fault.ADMISSION if Fault.ADMISSION in ruled and guesses_a_figure(passages[0], said) else None
