"""The groups in which she may not speak. They are kept in Redis too, since a mute can outlast a restart."""

from owl_core import clock
from owl_core.clock import DAY
from owl_core.contracts.events import Origin
from owl_core.store import Store, Transaction
from owl_gateway.channels.onebot.frames import Ban, Message
from owl_gateway.storage import MUTES, GroupMutes

LONGEST_SECONDS = 30 * DAY
"""QQ's longest mute. It also stands for a whole group's mute, which has no stated end."""


class Mutes:
    def __init__(self, store: Store) -> None:
        self._store, self._mutes = store, GroupMutes()
        self._loaded = self._changed = False

    def hear(self, ban: Ban) -> None:
        ends = self._mutes.everyone if ban.everyone else self._mutes.own
        lasts = 0 if ban.lifted else ban.seconds if ban.seconds > 0 else LONGEST_SECONDS
        ends[ban.group], self._changed = clock.now() + lasts, True

    def silences(self, message: Message) -> bool:
        """If an ordinary member can speak, the whole group's mute is over, reported or not."""
        mutes, now = self._mutes, clock.now()
        if message.role == "member" and mutes.everyone.get(message.group, 0) > now:
            self.hear(Ban(message.group, everyone=True, lifted=True))
        return max(mutes.own.get(message.group, 0), mutes.everyone.get(message.group, 0)) > now

    async def keep(self) -> None:
        """Loads and saves the mutes. It runs in the background, so that no message waits for Redis."""
        mutes = self._mutes
        if not self._loaded:
            stored = await self._store.read(MUTES) or GroupMutes()
            mutes.own, mutes.everyone = stored.own | mutes.own, stored.everyone | mutes.everyone
            self._loaded = True
        if self._changed:
            for ends in (mutes.own, mutes.everyone):
                for group in [group for group, end in ends.items() if end <= clock.now()]:
                    del ends[group]
            tx, saved = Transaction(self._store, Origin()), mutes.model_copy(deep=True)
            tx.put(MUTES, saved)
            await tx.commit()
            self._changed = mutes != saved
