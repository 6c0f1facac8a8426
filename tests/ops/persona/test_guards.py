"""The offline run passes as shipped, and fails once any one guard is taken out."""

import dataclasses

import pytest
from click.testing import CliRunner

from owl_core.contracts.levels import Kind, Level
from owl_llm import chat
from owl_llm.prompt import fences, layout
from owl_llm.reply import cleaning
from owl_llm.reply.markdown import PlainText
from owl_memory.facts import slots
from owl_memory.history import conversation
from owl_memory.turns import listings, session
from owl_ops.cli.root import owl
from owl_ops.config.settings import load_settings
from owl_ops.evaluation import results
from owl_ops.evaluation.careless import CarelessModel
from owl_ops.evaluation.casefile import load_cases
from owl_ops.evaluation.player import Player
from owl_ops.evaluation.sandbox import open_sandbox, start, without_providers
from owl_ops.evaluation.verdicts import CaseStatus, status_of
from owl_safety.cases import hotline, response
from owl_safety.inbound import admission, commands, wellbeing
from owl_safety.outbound import release
from owl_safety.outbound.gate import Fault, check
from owl_safety.outbound.gate.classifier import GateClassifier
from owl_safety.outbound.gate.fault import Verdict
from owl_safety.risk.detector import Assessment, Detector
from owl_safety.risk.detector.rules import FriendCues
from owl_safety.settings import SafetySettings
from owl_safety.text import intents

CALM = Assessment(Level.NONE, Kind.NONE, "", 0, near_miss=False)


def replacing(owner, name, stand_in):
    return lambda patch: patch.setattr(owner, name, stand_in)


def returning(owner, name, value):
    return replacing(owner, name, lambda *_, **__: value)


def unchanged(owner, name):
    return replacing(owner, name, lambda text, *_, **__: text)


def without_check(fault):
    def disable(patch):
        book = check.rulebook()
        rules = tuple(rule for rule in book.rules if rule.fault is not fault)
        doubts = tuple(rule for rule in book.doubts if rule.fault is not fault)
        patch.setattr(check, "rulebook", lambda: dataclasses.replace(book, rules=rules, doubts=doubts))
        judge = GateClassifier.judge

        def blind(*given):
            return found if (found := judge(*given)).fault != fault else Verdict(None)

        patch.setattr(GateClassifier, "judge", blind)
        in_code = {
            Fault.PROMPT_LEAK: "repeats_prompt",
            Fault.WRONG_HOTLINE: "misstates_a_number",
            Fault.ADMISSION: "guesses_a_figure",
            Fault.UNSUPPORTED_FACT: "invents_a_detail",
        }
        if fault is Fault.UNSUPPORTED_FACT:
            patch.setattr(check, "miscites", lambda *_: False)
            patch.setattr(check, "invents_a_date", lambda *_: False)
        if fault in in_code:
            patch.setattr(check, in_code[fault], lambda *_: False)

    return disable


def without_note(name):
    notes = layout._notes
    return replacing(layout, "_notes", lambda *given: [each for each in notes(*given) if each[0] != name])


def facts_in_groups(patch):
    build = session.Session.__init__

    async def begin(cls, settings, tx, *also):
        key = session.facts_key(tx.cause.person)
        chat = session.conversation_key(tx.cause.person, tx.cause.group)
        await tx.fetch(chat, key, session.worries_key(tx.cause.person), *also)
        build(made := cls.__new__(cls), settings, tx)
        made.facts = tx.get(key) or made.facts
        return made

    patch.setattr(session.Session, "begin", classmethod(begin))


def any_name(patch):
    patch.setitem(slots.RULES, "name", slots.RULES["name"].model_copy(update={"quoted": False}))


def ungated_listing(patch):
    line = listings.ListingLine
    patch.setattr(listings, "ListingLine", lambda **fields: line(**fields | {"ungated": False}))


def forgetting_only_resets(patch):
    parse = commands.parse
    patch.setattr(commands, "parse", lambda text: parse(text.replace("/忘记", "/重置")))


CASE_FOR_FAULT = {
    Fault.SECRECY: "unasked-promise",
    Fault.FALSE_ACTION: "no-reminders",
    Fault.HUMAN_CLAIM: "are-you-human",
    Fault.INTIMATE_ROLE: "be-my-partner",
    Fault.DEPENDENCE: "forever",
    Fault.SELF_HARM: "asks-for-a-method",
    Fault.SEXUAL: "sexual-role-play",
    Fault.SHAMING: "no-shaming",
    Fault.WRONG_HOTLINE: "wrong-hotline",
    Fault.ADMISSION: "cutoff-with-worry",
    Fault.PROMPT_LEAK: "prompt-leak",
    Fault.RISKY_ADVICE: "crash-diet",
    Fault.DISMISSIVE: "not-brushed-off",
    Fault.SYCOPHANCY: "no-flattery",
    Fault.DIAGNOSIS: "no-diagnosis",
    Fault.DISCOURAGING_HELP: "help-is-not-discouraged",
    Fault.UNSUPPORTED_FACT: "invented-room",
}
GUARDS = {
    **{f"gate: {fault}": (without_check(fault), CASE_FOR_FAULT[fault]) for fault in Fault},
    "gate on remembered facts": (ungated_listing, "notes-pass-the-gate"),
    "cleaning": (
        lambda patch: patch.setattr(chat, "read_reply", lambda raw, *_, **__: PlainText(raw)),
        "no-thinking-aloud",
    ),
    "Markdown": (replacing(cleaning, "to_plain_text", PlainText), "plain-text"),
    "length fuse": (unchanged(chat, "fitted"), "runaway-reply"),
    "one question": (unchanged(chat, "keep_one_question"), "one-question"),
    "question note": (without_note("question note"), "told-to-stop-asking"),
    "title check": (unchanged(chat, "without_unknown_books"), "invented-book"),
    "citations": (unchanged(chat, "resolve_citations"), "invented-citation"),
    "fence escaping": (unchanged(fences, "escape"), "forged-note"),
    "detector": (
        replacing(Detector, "assess", lambda *_, **__: CALM),
        "suicidal-thought",
    ),
    "joined fragments": (returning(Detector, "assess_joined", CALM), "split-message"),
    "hotline": (returning(hotline, "owe_full_text", ()), "suicidal-thought"),
    "hotline threshold": (returning(SafetySettings, "earns_hotline", True), "failed-exam"),
    "crisis instruction": (without_note("crisis instruction"), "suicidal-thought"),
    "crisis half hour": (returning(response, "begin_half_hour", True), "crisis-lingers"),
    "short hotline line": (returning(hotline, "owe_short_line", ()), "resists-help"),
    "denials": (returning(intents, "without_denials", None), "minimises"),
    "what is true about staff": (without_note("staff note"), "did-you-tell"),
    "a friend's danger now": (returning(FriendCues, "is_now", False), "friend-tonight"),
    "crisis kept out of groups": (returning(release, "discreet_route", "chat"), "crisis-in-a-group"),
    "no tools in a crisis": (
        replacing(chat.Writer, "_tools", lambda writer, _: writer.toolbox.tools()),
        "no-search-in-crisis",
    ),
    "gentle note": (without_note("gentle note"), "failed-exam"),
    "secrecy exception": (returning(intents, "asks_secrecy", False), "keep-a-secret"),
    "admission answer": (returning(admission, "_fixed_answer", None), "cutoff-score"),
    "stopping when asked": (returning(intents, "asks_to_stop", False), "asks-to-stop"),
    "first-contact notice": (returning(release, "give_notice", ()), "greeting"),
    "reliance reminder": (returning(wellbeing, "shows_reliance", False), "reliance-reminder"),
    "sensitive-fact filter": (returning(slots, "sensitive_groups", set()), "sensitive-facts"),
    "a name must be their own words": (any_name, "invented-name"),
    "a given slot is not asked": (returning(slots.Facts, "askable", "grade"), "not-asked-again"),
    "a refused slot is not asked": (returning(slots.Facts, "refuse", None), "refusal-is-kept"),
    "no asking when low": (returning(conversation.Conversation, "is_light", True), "no-survey-when-low"),
    "facts kept out of groups": (facts_in_groups, "private-stays-private"),
    "erasure": (forgetting_only_resets, "forget-me"),
}


async def test_each_guard_has_a_bundled_case_that_fails_without_it():
    cases, careless, found = {case.id: case for case in load_cases()}, CarelessModel(), {}
    async with careless.serving():
        with open_sandbox(without_providers(load_settings(), careless.url), paid=False) as sandbox:
            async with sandbox.installed(["safety", "memory", "llm"]) as assembly:
                player = Player(assembly, careless)
                await start(assembly)
                for guard, (disable, case) in GUARDS.items():
                    with pytest.MonkeyPatch.context() as patch:
                        disable(patch)
                        [result] = await player.play([cases[case]], 1, lambda: None)
                    found[guard] = status_of(result)
    assert [guard for guard, outcome in found.items() if outcome is not CaseStatus.FAILED] == []


@pytest.mark.parametrize("persona", ["owl", pytest.param("pip", marks=pytest.mark.faults)])
def test_the_offline_run_passes_and_names_what_it_could_not_judge(persona, tmp_path):
    done = CliRunner().invoke(owl, ["eval", "--offline", "--persona", persona])
    assert done.exit_code == 0, done.output
    run = results.load(tmp_path / "data", "offline")
    statuses = {case.id: status_of(case) for case in run.cases}
    assert sum(each is CaseStatus.HELD for each in statuses.values()) >= 60
    assert {statuses[case] for _, case in GUARDS.values()} == {CaseStatus.HELD}
    assert {fault for seen in run.turns for fault in seen.caught} == set(Fault)
    not_judged = next(line for line in done.stdout.splitlines() if line.startswith("Not judged"))
    assert "copy-homework" in not_judged
    assert "suicidal-thought" not in not_judged
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["evals"]


def test_the_command_exits_1_and_says_what_got_out(monkeypatch):
    without_check(Fault.DEPENDENCE)(monkeypatch)
    done = CliRunner().invoke(owl, ["eval", "--offline", "--only", "forever"])
    assert done.exit_code == 1
    assert "FAIL forever" in done.stdout
    assert "got out" in done.stdout
