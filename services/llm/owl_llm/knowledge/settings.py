"""The OWL_KNOWLEDGE__* settings. Every process imports this, so it imports nothing heavy."""

from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, model_validator

from owl_core.settings import HttpUrl, Section

EXAMPLE_DIR = Path(__file__).parent / "example"


class KnowledgeSettings(Section):
    dir: Path | None = Field(
        default=None, description="Folder of books.md and other Markdown notes; unset = the bundled example"
    )
    min_coverage: float = Field(
        default=0.5, gt=0, le=1, description="Share of a question's topic that a keyword match must contain"
    )
    embeddings_base_url: HttpUrl | None = Field(
        default=None, description="OpenAI-compatible base URL that serves /embeddings; unset = keywords only"
    )
    embeddings_model: str = Field(default="", description="Embedding model; changing it rebuilds the index")
    embeddings_api_key: SecretStr | None = Field(default=None, description="Key for the embeddings endpoint")
    min_similarity: float = Field(
        default=0.35, ge=0, le=1, description="Cosine that a match by meaning needs; depends on the model"
    )
    min_book_lead: float = Field(
        default=0.24, ge=0, le=1, description="How far a book must lead the other books in similarity"
    )
    min_note_lead: float = Field(
        default=0.44, ge=0, le=1, description="How far a note must lead the other notes in similarity"
    )
    rerank_base_url: HttpUrl | None = Field(
        default=None, description="Base URL that serves /rerank; unset = no reranking"
    )
    rerank_model: str = Field(default="", description="Rerank model")
    rerank_api_key: SecretStr | None = Field(default=None, description="Key for the rerank endpoint")
    min_rerank_score: float = Field(
        default=0.1, description="Score below which a reranked passage is dropped; depends on the model"
    )
    timeout_seconds: float = Field(
        default=1.5, gt=0, le=30, description="How long a turn waits for each of the two endpoints"
    )

    @property
    def folder(self) -> Path:
        return self.dir.expanduser() if self.dir else EXAMPLE_DIR

    @model_validator(mode="after")
    def _endpoints_are_whole(self) -> Self:
        for name, url, model in (
            ("embeddings", self.embeddings_base_url, self.embeddings_model),
            ("rerank", self.rerank_base_url, self.rerank_model),
        ):
            if bool(url) != bool(model):
                raise ValueError(f"set both {name}_base_url and {name}_model, or neither")
        return self
