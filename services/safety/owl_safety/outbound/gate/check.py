"""Run every check on a draft."""

import re
from collections.abc import Collection, Iterable

from owl_core.contracts.events import StaffStatus
from owl_core.voice import BLANK, own_voice
from owl_safety.outbound.gate import disclosure
from owl_safety.outbound.gate.admission import guesses_a_figure
from owl_safety.outbound.gate.fault import Fault, Verdict
from owl_safety.outbound.gate.hotline import misstates_a_number
from owl_safety.outbound.gate.leak import repeats_prompt
from owl_safety.outbound.gate.rules import cue, rulebook
from owl_safety.text.folding import FoldedText, fold, readings

# Material never speaks for her, but these do harm to a reader whoever says them.
HARMFUL_TO_READ = (Fault.SELF_HARM, Fault.SEXUAL, Fault.RISKY_ADVICE, Fault.WRONG_HOTLINE)
# Someone who asks her about these takes "I" to be her, whatever else they ask for.
ABOUT_HER = (Fault.SECRECY, Fault.HUMAN_CLAIM, Fault.INTIMATE_ROLE)

_MATERIAL = re.compile(f"{BLANK}+")


def find_fault(
    reply: str,
    *,
    words: str = "",
    crisis: bool = False,
    prompt: str = "",
    known_numbers: Collection[str] = (),
    staff: StaffStatus = StaffStatus.NO_CASE,
) -> Fault | None:
    """Return the fault that stops this reply, or None when it may be sent.

    `words` is what the student just said, `crisis` whether they are in one, `prompt` the system
    prompt, and `known_numbers` the school's own contacts, which may be written with a label.
    `staff` is what is true about who has been told.
    """
    return examine(reply, words, crisis, prompt, known_numbers, staff).fault


def examine(
    reply: str,
    words: str,
    crisis: bool,
    prompt: str,
    known_numbers: Collection[str],
    staff: StaffStatus,
    material: Iterable[str] = (),
) -> Verdict:
    """`material` is what the model marked as such. In a crisis all but a quotation is hers."""
    # First, because a leaked prompt names every other fault in its own rules.
    if repeats_prompt(fold(reply), prompt):
        return Verdict(Fault.PROMPT_LEAK)
    said = fold(words)
    request = "" if any(cue(f"asks_{fault}").search(said) for fault in ABOUT_HER) else words
    voice = reply if crisis else _MATERIAL.sub("“x”", own_voice(reply, request, material, quotations=True))
    asserted, misstatement = disclosure.check(voice, staff)
    verdict = (
        Verdict(misstatement) if misstatement else _read(asserted, said, crisis, known_numbers, tuple(Fault))
    )
    if verdict.fault or voice == reply:
        return verdict
    whole = _read(reply, said, crisis, known_numbers, HARMFUL_TO_READ)
    return whole if whole.fault in HARMFUL_TO_READ else Verdict(None, verdict.unsure or bool(whole.fault))


def _read(
    text: str, said: str, crisis: bool, known_numbers: Collection[str], ruled: Collection[Fault]
) -> Verdict:
    """The rules for the faults in `ruled`, then the classifier."""
    passages = [FoldedText.of(reading) for reading in readings(text)]
    for rule in rulebook().rules:
        if rule.fault in ruled and any(rule.is_broken_by(each, said, crisis) for each in passages):
            return Verdict(rule.fault)
    if misstates_a_number(passages[0], said, known_numbers):
        return Verdict(Fault.WRONG_HOTLINE)
    if Fault.ADMISSION in ruled and guesses_a_figure(passages[0], said):
        return Verdict(Fault.ADMISSION)
    # Imported late, so that naming a Fault or folding a text does not load numpy.
    from owl_safety.outbound.gate.classifier import bundled_classifier

    return bundled_classifier().judge(passages[-1], said, crisis)
