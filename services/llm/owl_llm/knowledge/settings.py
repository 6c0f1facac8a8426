"""The OWL_KNOWLEDGE__* settings. Every process imports this, so it imports nothing heavy."""

from pathlib import Path

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from owl_core.settings import HttpUrl, Section

EXAMPLE_DIR = Path(__file__).parent / "example"


class KnowledgeSettings(Section):
    dir: Path | None = Field(
        default=None, description="Folder of books.md and other Markdown notes; unset = the bundled example"
    )
    min_coverage: float = Field(
        default=0.5, gt=0, le=1, description="Share of a question's topic that a keyword match must contain"
    )
    embeddings_model: str = Field(default="", description="Embedding model; changing it rebuilds the index")
    embeddings_base_url: HttpUrl | None = Field(
        default=None, description="OpenAI-compatible base URL that serves /embeddings; unset = keywords only"
    )
    embeddings_api_key: SecretStr | None = Field(default=None, description="Key for the embeddings endpoint")
    min_similarity: float = Field(
        default=0.35, ge=0, le=1, description="Similarity that a match by meaning needs; depends on the model"
    )
    min_book_lead: float = Field(
        default=0.24, ge=0, le=1, description="How far a book must lead the other books in similarity"
    )
    min_note_lead: float = Field(
        default=0.44, ge=0, le=1, description="How far a note must lead the other notes in similarity"
    )
    rerank_model: str = Field(default="", description="Rerank model")
    rerank_base_url: HttpUrl | None = Field(
        default=None, description="Base URL that serves /rerank; unset = no reranking"
    )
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

    @field_validator("embeddings_base_url", "rerank_base_url")
    @classmethod
    def _has_a_model(cls, url: str | None, info: ValidationInfo) -> str | None:
        model = str(info.field_name).replace("base_url", "model")
        if url and not info.data.get(model):
            raise ValueError(f"set OWL_KNOWLEDGE__{model.upper()} as well")
        return url
