"""Every package's keys, as each names them."""

from owl_core import admin as core
from owl_core.store.keys import KeySet
from owl_gateway import admin as gateway
from owl_llm import admin as llm
from owl_memory import admin as memory
from owl_ops.storage import doctor_keys
from owl_safety import admin as safety

USERS, SESSIONS, TRIES = "owl:console:user:", "owl:console:session:", "owl:console:tries:"
KEY_SETS = (
    core.KEYS,
    gateway.KEYS,
    *safety.KEY_SETS,
    memory.KEYS,
    llm.KEYS,
    KeySet((f"{SESSIONS}*", f"{TRIES}*", f"{doctor_keys.PREFIX}*", "owl:backup:*")),
)
LISTINGS = tuple(name for keys in KEY_SETS for name in keys.listings)
