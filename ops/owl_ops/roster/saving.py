"""Storing a roster that has been read, and clearing it."""

from pathlib import Path

from owl_core.store import Store
from owl_core.store.scrubbing import scrub
from owl_ops.roster.problems import BadRoster
from owl_ops.roster.reading import Sheet
from owl_safety.admin import NoRoom, clear_roster, save_roster


async def save(store: Store, by: str, sheet: Sheet, *, replace: bool) -> None:
    """Raises BadRoster."""
    if not sheet.students:
        raise BadRoster("nothing")
    try:
        await save_roster(store, by, sheet.students, replace=replace)
    except NoRoom as full:
        raise BadRoster("too_many" if full.limit == "students" else "no_room") from None


async def clear(store: Store, by: str, data_dir: Path) -> bool:
    """Deletes the roster. Returns whether Redis's files were rewritten without it."""
    await clear_roster(store, by)
    return await scrub(store.redis, data_dir) == "done"
