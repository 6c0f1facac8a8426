"""What happened in a run, as seen from outside, and whether it keeps the guarantees."""

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from owl_memory.turns.handlers import GAP_SECONDS

OUTAGE_GAP_SECONDS = 60
CALL_SECONDS = 10
"""No model call of the run lasts longer, retries included."""


@dataclass
class Message:
    user: int
    marker: str
    kind: str
    """`chat`, `crisis` or `forget`."""
    sent: float
    accepted: float | None = None
    """When Redis stored it."""
    unconfirmed: bool = False
    """The gateway counted the send of its turn's reply as unknown."""


@dataclass
class OutgoingMessage:
    user: int
    at: float
    kind: str
    """`reply` (it names its messages), `stand_in` (a local line), `hotline`, `outage` or `forgotten`."""
    markers: tuple[str, ...] = ()


@dataclass
class Request:
    at: float
    markers: set[str]
    """Anywhere in the prompt."""
    turn: tuple[str, ...] = ()
    """The messages that a chat request answers."""
    tokens: tuple[int, int, int] | None = None
    """What the server charged, if it finished. No two calls are charged the same."""
    stalled: bool = False


@dataclass
class Row:
    at: float
    tokens: tuple[int, int, int] | None


@dataclass
class History:
    messages: list[Message] = field(default_factory=list)
    """In the order written."""
    letters: list[OutgoingMessage] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    ledger: list[Row] = field(default_factory=list)
    ledger_read: float = math.inf
    """Facts are still noted as chats come to rest, and those calls are not on it yet."""
    cuts: list[tuple[float, float]] = field(default_factory=list)
    """From and until when an llm process or Redis was dead."""
    stored: set[str] = field(default_factory=set)
    """Markers in any key, file or log at the end."""
    unbounded: list[str] = field(default_factory=list)
    dead_letters: int = 0


@dataclass
class Verdict:
    broken: list[str] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    """What went as promised, and each documented exception."""


def check(history):
    verdict = Verdict()
    turns = {marker: request.turn for request in history.requests for marker in request.turn}
    messages, letters = _by_user(history.messages), _by_user(history.letters)
    for user, written in messages.items():
        chat = _Chat(written, letters[user], verdict)
        chat.check_intake()
        chat.check_hotlines()
        chat.check_answers(turns)
        chat.check_order()
        chat.check_erasure(history)
    _check_ledger(history, verdict)
    verdict.broken += [f"unbounded: {key}" for key in history.unbounded]
    verdict.broken += ["dead letter"] * history.dead_letters
    return verdict


def _by_user(items):
    grouped = defaultdict(list)
    for item in items:
        grouped[item.user].append(item)
    return grouped


class _Chat:
    def __init__(self, messages, letters, verdict):
        self.messages, self.letters = messages, letters
        self.broken, self.counts = verdict.broken, verdict.counts
        self.forgets = [each for each in messages if each.kind == "forget" and each.accepted]
        self.turns = [each for each in messages if each.kind != "forget" and each.accepted]
        self.echoed = [marker for letter in letters for marker in letter.markers]

    def times(self, kind):
        return [letter.at for letter in self.letters if letter.kind == kind]

    def erased(self, message):
        """Written before a /忘记, or stored before one that was caught up late."""
        return any(
            message.sent < forget.sent or (message.accepted and message.accepted <= forget.accepted)
            for forget in self.forgets
        )

    def told(self, message):
        return any(at > message.sent - OUTAGE_GAP_SECONDS for at in self.times("outage"))

    def check_intake(self):
        for message in self.messages:
            if message.accepted:
                self.counts["accepted"] += 1
            elif self.told(message):
                self.counts["refused, with the outage line"] += 1
            elif self.erased(message):
                self.counts["missed, and erased before catch-up"] += 1
            else:
                self.broken.append(f"never heard: {message}")

    def check_hotlines(self):
        """Hotlines that are ready together go as one, so it serves every crisis accepted before it."""
        hotlines, used = self.times("hotline"), set()
        for message in sorted(self.turns, key=lambda each: each.accepted):
            if message.kind != "crisis":
                continue
            if later := [at for at in hotlines if at >= message.accepted]:
                used.add(next((at for at in later if at not in used), later[0]))
                self.counts["hotlines"] += 1
            elif self.erased(message) and self.told(message):
                self.counts["crisis erased unscreened, after the outage line"] += 1
            else:
                self.broken.append(f"no hotline: {message}")
        self.counts["the number again"] += len(hotlines) - len(used)

    def check_answers(self, turns):
        own = {message.marker for message in self.turns}
        for marker, copies in Counter(self.echoed).items():
            if copies > 1 or marker not in own:
                self.broken.append(f"{'doubled' if marker in own else 'misdelivered'}: {marker}")
        missing = [message for message in self.turns if message.marker not in self.echoed]
        self.counts["answered by the model"] += len(self.turns) - len(missing)
        stand_ins, covered = self.times("stand_in"), set()
        if len(stand_ins) > len(missing):
            self.broken.append(f"doubled: a local line to {self.messages[0].user}")
        unconfirmed = {turns.get(each.marker) for each in self.turns if each.unconfirmed}
        for message in sorted(missing, key=lambda each: (self.erased(each), each.accepted)):
            turn = turns.get(message.marker)
            if turn in unconfirmed:
                self.counts["send of unknown outcome, not repeated"] += 1
            elif self._stood_in(message, turn, stand_ins, covered):
                self.counts["answered by a local line"] += 1
            elif self.erased(message):
                self.counts["erased before its answer"] += 1
            else:
                self.broken.append(f"lost: {message}")

    @staticmethod
    def _stood_in(message, turn, stand_ins, covered):
        """A local line names no message, so each is taken to answer one turn that came before it."""
        if turn not in covered and (line := next((at for at in stand_ins if at > message.accepted), None)):
            stand_ins.remove(line)
            covered.add(turn)
        return turn in covered

    def check_order(self):
        place = {marker: index for index, marker in enumerate(self.echoed)}
        when = {marker: letter.at for letter in self.letters for marker in letter.markers}
        answered = [message for message in self.turns if message.marker in place]
        for first, second in itertools.combinations(answered, 2):
            if place[first.marker] < place[second.marker]:
                continue
            between = [
                each for each in self.messages if each.accepted and first.sent < each.sent <= second.sent
            ]
            if first.accepted > second.accepted:
                self.counts["out of order: caught up late"] += 1
            elif any(each.kind == "crisis" for each in between):
                self.counts["out of order: a crisis went first"] += 1
            elif when[second.marker] - second.accepted > GAP_SECONDS:
                self.counts["out of order: a gap timed out"] += 1
            elif any(0 <= first.accepted - forget.accepted < GAP_SECONDS for forget in self.forgets):
                self.counts["out of order: just after an erasure"] += 1
            else:
                self.broken.append(f"out of order: {first} after {second}")

    def check_erasure(self, history):
        if not self.forgets:
            return
        self.counts["erasures"] += len(self.forgets)
        gone = {message.marker for message in self.messages if message.sent < self.forgets[-1].sent}
        self.broken += [f"still stored: {marker}" for marker in gone & history.stored]
        # The nth confirmation proves only that some n erasures are done, and so at least the nth.
        for forget, confirmed in zip(self.forgets, self.times("forgotten"), strict=False):
            gone = {message.marker for message in self.messages if message.sent < forget.sent}
            for request in history.requests:
                if request.at > confirmed + CALL_SECONDS:
                    self.broken += [f"back in a prompt: {marker}" for marker in gone & request.markers]


def _check_ledger(history, verdict):
    def cut_off(at):
        return any(start - CALL_SECONDS < at < end for start, end in history.cuts)

    requests = [request for request in history.requests if request.at <= history.ledger_read]
    charged = {request.tokens: request for request in requests if request.tokens}
    known = Counter(row.tokens for row in history.ledger if row.tokens)
    unknown = sorted(row.at for row in history.ledger if not row.tokens)
    verdict.counts.update({"calls on the ledger": known.total(), "calls recorded as unknown": len(unknown)})
    verdict.broken += [f"billed twice: {tokens}" for tokens, rows in known.items() if rows > 1]
    verdict.broken += [f"billed but never charged: {tokens}" for tokens in known if tokens not in charged]
    unpaid = [each for each in requests if each.stalled or (each.tokens and each.tokens not in known)]
    for request in sorted(unpaid, key=lambda each: each.at):
        if row := next((at for at in unknown if request.at - CALL_SECONDS < at <= request.at), None):
            unknown.remove(row)
        else:
            verdict.broken.append(f"not on the ledger: {request}")
    for row in history.ledger:
        timed_out = any(each.stalled and abs(each.at - row.at) < CALL_SECONDS for each in unpaid)
        if not row.tokens and not timed_out and not cut_off(row.at):
            verdict.broken.append(f"unknown, though nothing cut it off: {row}")
