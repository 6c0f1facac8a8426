"""What ops may use of memory."""

from owl_core.store.keys import KeySet, join_fields
from owl_memory.erasure.disk_space import disk_space
from owl_memory.facts.slots import RULES, Facts
from owl_memory.facts.worries import Worries
from owl_memory.history.conversation import Conversation, PastTurn
from owl_memory.lines import say
from owl_memory.storage import conversation_key, facts_key, was_short_of_memory, worries_key

CONVERSATIONS = conversation_key("*", "*").name
KEYS = KeySet(
    records={CONVERSATIONS: Conversation, facts_key("*").name: Facts, worries_key("*").name: Worries},
    joins={
        worries_key("*").name: join_fields("kept"),
        CONVERSATIONS: join_fields("history", "summary", by=lambda past: (past.text, past.reply)),
    },
)
