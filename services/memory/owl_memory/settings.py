"""The MEMORY section."""

from pydantic import Field

from owl_core.settings import Section


class MemorySettings(Section):
    merge_seconds: float = Field(
        1.2, ge=0, le=30, description="The quiet that ends a burst; 0 answers at once"
    )
    max_merge_seconds: float = Field(
        6, ge=0, le=60, description="The longest that a burst keeps its answer waiting"
    )
    history_hours: float = Field(
        24, ge=1, le=720, description="How long history is kept after the last message"
    )
    facts: bool = Field(True, description="Have the small model note lasting facts from private chats")
    rest_seconds: float = Field(120, gt=0, description="The quiet after which facts are extracted")

    @property
    def longest_wait(self) -> float:
        return max(self.merge_seconds, self.max_merge_seconds)
