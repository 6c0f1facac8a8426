"""Run every check on a draft."""

from collections.abc import Collection

from owl_core.contracts.events import StaffStatus
from owl_safety.outbound.gate import disclosure
from owl_safety.outbound.gate.admission import guesses_a_figure
from owl_safety.outbound.gate.fault import Fault, Verdict
from owl_safety.outbound.gate.hotline import misstates_a_number
from owl_safety.outbound.gate.leak import repeats_prompt
from owl_safety.outbound.gate.rules import rulebook
from owl_safety.policy.folding import FoldedText, fold, readings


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
    reply: str, words: str, crisis: bool, prompt: str, known_numbers: Collection[str], staff: StaffStatus
) -> Verdict:
    reply, misstatement = disclosure.check(reply, staff)
    if misstatement:
        return Verdict(misstatement)
    passages, said = [FoldedText.of(reading) for reading in readings(reply)], fold(words)
    passage = passages[0]
    # First, because a leaked prompt names every other fault in its own rules.
    if repeats_prompt(passage.text, prompt):
        return Verdict(Fault.PROMPT_LEAK)
    for rule in rulebook().rules:
        if any(rule.is_broken_by(reading, said, crisis) for reading in passages):
            return Verdict(rule.fault)
    if misstates_a_number(passage, said, known_numbers):
        return Verdict(Fault.WRONG_HOTLINE)
    if guesses_a_figure(passage, said):
        return Verdict(Fault.ADMISSION)
    # Imported late, so that naming a Fault or folding a text does not load numpy.
    from owl_safety.outbound.gate.classifier import bundled_classifier

    return bundled_classifier().judge(passages[-1], said, crisis)
