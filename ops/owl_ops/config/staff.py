"""Settings that count the staff who have bound an account."""

from owl_core.store import Store
from owl_ops.config.settings import Settings
from owl_safety.admin import with_staff


async def with_bound_staff(settings: Settings, store: Store) -> Settings:
    return settings.model_copy(update={"safety": await with_staff(store, settings.safety)})
