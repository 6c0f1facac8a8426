"""How memory's records are kept small. Words stay plain text, since erasure is checked by searching."""

from owl_core.contracts.records import Record

Wrapper = tuple[str, str]
"""What stood before and after the student's words in a message to the model."""


def encode_without_defaults(record: Record) -> str:
    """Leaves out fields at their default. Changing a default therefore changes what stored data means."""
    envelope, fields = Record().encode(), record.model_dump_json(exclude_defaults=True)
    return envelope if fields == "{}" else f"{envelope[:-1]},{fields[1:]}"


def wrapper_of(rendered: str, words: str) -> Wrapper | None:
    """None when the words were changed on their way, by escaping or shortening."""
    before, found, after = rendered.rpartition(words) if words else ("", "", "")
    return (before, after) if found else None
