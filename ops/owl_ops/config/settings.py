"""Every section: the environment over `.env` over `owl.toml` over secrets' files over a restore's."""

import difflib
import os
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, to_jsonable_python
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from owl_billing.settings import BillingSettings, RateLimits
from owl_core.contracts.channels import OFFICIAL, QQ
from owl_core.errors import StartupError
from owl_core.settings import HttpSettings, PersonaSettings, Section
from owl_core.store.connection import SCHEMES, SentinelAddress
from owl_gateway.settings import Networks, OfficialSettings, OneBotSettings, WebChatSettings
from owl_llm.settings import UPLOADS, KnowledgeSettings, LlmSettings, PictureSettings, ToolSettings
from owl_memory.settings import MemorySettings
from owl_ops import language
from owl_ops.config import files, restored
from owl_ops.config.problems import in_words
from owl_ops.language import tr, translatable
from owl_safety.settings import Limits, LimitSettings, Merging, SafetySettings

WORKERS = ("safety", "memory", "llm", "billing")
SERVICES = ("gateway", *WORKERS)
EVERYTHING = (*SERVICES, "console")
PREFIX = "OWL_"
CONFIG = "OWL_CONFIG"
DATA_DIR = "OWL_DATA_DIR"
SECRETS_DIR = "OWL_SECRETS_DIR"
DOTENV = Path(".env")
_REPEATED = translatable(".env:{line}: {name} is set again, so line {first} is ignored. Keep one.")
_EMPTIED = translatable(
    ".env:{line}: {name} is set again, to nothing. Line {first} counts here, "
    "but under compose the empty line would. Delete line {line}."
)


def _redis_url(url: SecretStr) -> SecretStr:
    text = url.get_secret_value().strip()
    try:
        parts = urlsplit(text)
        usable = SentinelAddress.parse(text) or parts.scheme == "unix" or (parts.hostname and parts.port != 0)
    except ValueError:  # Its message may quote the password.
        usable = False
    if not usable or parts.scheme not in SCHEMES:
        raise ValueError("write it as redis://:password@host:6379, or with rediss, unix or redis+sentinel")
    return SecretStr(text)


class ConsoleSettings(Section):
    session_hours: float = Field(12, gt=0, le=720, description="How long a login to the console lasts")
    trusted_proxies: Networks = Field(
        (), description='Proxies whose X-Forwarded-For is believed, such as ["127.0.0.1", "10.0.0.0/8"]'
    )
    proxy_host: str = Field(
        "", description="The host name of one more trusted proxy; compose sets it to Caddy's"
    )


class BackupSettings(Section):
    key: SecretStr | None = Field(
        None, description="The passphrase that backups are encrypted with; unset, OWL makes one"
    )
    dir: Path | None = Field(None, description="Where nightly backups are kept; unset, in the data folder")
    keep: int = Field(7, ge=0, le=60, description="How many nightly backups are kept; 0 takes none")
    hour: int = Field(3, ge=0, le=23, description="The Beijing hour at which the nightly backup is taken")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=lambda: platformdirs.user_data_path("owl"),
        description="The ledger, reports and the private Redis; by default in the user's data folder",
    )
    redis_url: Annotated[SecretStr, AfterValidator(_redis_url)] | None = Field(
        None, description="Your own Redis; unset, OWL starts a private one"
    )
    redis_files_dir: Path | None = Field(
        None, description="Where `owl privacy verify` finds Redis's files; unset, it asks Redis"
    )
    container_services: tuple[str, ...] = Field(
        (), description="The services that this container runs, whose secrets it holds; compose sets it"
    )
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda v: str(v).lower())
    ] = Field("info", description="The least that is logged")
    language: Annotated[
        Literal["auto", "zh", "en"], BeforeValidator(lambda v: str(v).lower()[:2] if v != "auto" else v)
    ] = Field(
        "auto",
        description="The language of `owl init`, `owl doctor` and settings errors; auto follows the locale",
    )
    http: HttpSettings = HttpSettings()
    onebot: OneBotSettings = OneBotSettings()
    qq_official: OfficialSettings = OfficialSettings()
    llm: LlmSettings = LlmSettings()
    limits: LimitSettings = LimitSettings()
    safety: SafetySettings = SafetySettings()
    memory: MemorySettings = MemorySettings()
    billing: BillingSettings = BillingSettings()
    persona: PersonaSettings = PersonaSettings()
    knowledge: KnowledgeSettings = Field(KnowledgeSettings(), validate_default=True)
    tools: ToolSettings = ToolSettings()
    pictures: PictureSettings = PictureSettings()
    web_chat: WebChatSettings = WebChatSettings()
    console: ConsoleSettings = ConsoleSettings()
    backup: BackupSettings = BackupSettings()

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: PydanticBaseSettingsSource, *_: Any, **__: Any
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """The stock readers know neither GBK nor how to name a misspelt variable, so layers arrive read."""
        assert isinstance(init_settings, InitSettingsSource)
        given = dict(init_settings.init_kwargs)
        layers = [*given.pop("layers", []), given]
        return tuple(InitSettingsSource(settings_cls, layer) for layer in layers)

    @field_validator("knowledge")
    @classmethod
    def _has_a_place_for_uploads(
        cls, knowledge: KnowledgeSettings, info: ValidationInfo
    ) -> KnowledgeSettings:
        if knowledge.uploads or "data_dir" not in info.data:
            return knowledge
        return knowledge.model_copy(update={"uploads_dir": info.data["data_dir"] / UPLOADS})

    @property
    def qq_channels(self) -> list[str]:
        """Those that are turned on."""
        return [name for name, on in ((QQ, self.onebot.enabled), (OFFICIAL, self.qq_official.app_id)) if on]

    @property
    def backups_dir(self) -> Path:
        return (self.backup.dir or self.data_dir / "backups").expanduser()

    @property
    def merging(self) -> Merging:
        return Merging(self.memory.merge_seconds, self.memory.longest_wait)

    @property
    def rate_limits(self) -> RateLimits:
        return RateLimits(
            self.limits.user_per_minute, self.limits.user_per_day, self.limits.global_per_minute
        )

    @property
    def default_limits(self) -> Limits:
        budgets = self.billing.model_dump(include={"daily_budget_cny", "monthly_budget_cny"})
        return Limits(**dict(self.limits), **budgets)


def fields() -> Iterator[tuple[tuple[str, ...], FieldInfo]]:
    """Every setting, with its path of section and name."""
    for name, info in Settings.model_fields.items():
        if isinstance(info.default, Section):
            yield from (((name, inner), each) for inner, each in type(info.default).model_fields.items())
        else:
            yield (name,), info


def variable(path: tuple[str | int, ...]) -> str:
    return PREFIX + "__".join(str(step) for step in path).upper()


class SettingFault(NamedTuple):
    text: str
    """It names the setting and the mend, but never the value."""
    source: str
    name: str
    meant: str
    """The setting that a misspelt name is surely for, and otherwise the name."""
    rest: list[Any] | None = None
    """If one item of a list is at fault, the others."""


class BadSettings(StartupError):
    def __init__(self, *faults: SettingFault) -> None:
        super().__init__("\n".join(fault.text for fault in faults))
        self.faults = faults


def path_variables() -> set[str]:
    return {
        variable(path) for path, info in fields() if Path in (info.annotation, *get_args(info.annotation))
    }


def secret_variables() -> set[str]:
    """Each MCP server's own secrets are inside its setting."""
    secrets = {variable(path) for path, info in fields() if "Secret" in str(info.annotation)}
    return secrets | {variable(("tools", "mcp_servers"))}


def variables_of(settings: Settings) -> dict[str, Any]:
    """Those that were set, as `settings_from` takes them. Secrets are in the clear."""
    return _as_variables(_plain(settings))


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        value = {name: getattr(value, name) for name in value.model_fields_set}
    if isinstance(value, dict):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return (
        value.get_secret_value() if isinstance(value, SecretStr) else to_jsonable_python(value, fallback=str)
    )


def load_settings() -> Settings:
    """Raises StartupError or FileFault."""
    settings = settings_from(read_layers())
    for slip in slips():
        _warn_once(slip)
    return settings


@cache
def _warn_once(text: str) -> None:
    print(f"owl: {text}", file=sys.stderr)


def slips() -> list[str]:
    """What was surely meant as a setting, and has no effect."""
    in_file = DOTENV.is_file()
    found = [
        tr(_EMPTIED if emptied else _REPEATED, name=name, first=first, line=line)
        for name, first, line, emptied in (files.repeated_names(DOTENV) if in_file else ())
    ]
    # Compose passes .env on as the environment, where a name with no section may be another program's.
    given = {name: translatable("the environment") for name in os.environ if "__" in name}
    given |= {name: f"{DOTENV}:{line}" for name, line in (files.names(DOTENV) if in_file else ())}
    known = {_letters(variable(path)): variable(path) for path, _ in fields()}
    for name, source in given.items():
        if not name.upper().startswith(PREFIX) and (meant := known.get(_letters(name))):
            found.append(
                tr("{setting} is ignored. Did you mean {name}?", setting=_placed(name, source), name=meant)
            )
    return found


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.upper())).removeprefix("OWL")


def read_layers() -> dict[str, Mapping[str, Any]]:
    dotenv = files.read_dotenv(DOTENV) if DOTENV.is_file() else {}
    language.choose(os.environ.get(language.SETTING) or dotenv.get(language.SETTING, ""))
    config = os.environ.get(CONFIG) or dotenv.get(CONFIG)
    toml = Path(config or "owl.toml").expanduser()
    layers: dict[str, Mapping[str, Any]] = {translatable("the environment"): os.environ, str(DOTENV): dotenv}
    if config or toml.is_file():
        layers[str(toml)] = _as_variables(files.read_toml(toml))
    if folder := os.environ.get(SECRETS_DIR) or dotenv.get(SECRETS_DIR):
        layers[folder] = files.read_secrets(Path(folder).expanduser(), PREFIX)
    language.choose(
        next((str(each[language.SETTING]) for each in layers.values() if each.get(language.SETTING)), "")
    )
    place = {source: {DATA_DIR: each[DATA_DIR]} for source, each in layers.items() if DATA_DIR in each}
    data_dir = settings_from(place).data_dir
    if put_back := restored.read(data_dir, path_variables()):
        layers[str(data_dir / restored.FILE)] = put_back
    return layers


def settings_from(layers: Mapping[str, Mapping[str, Any]]) -> Settings:
    """`layers` maps a source's name to its OWL_ variables. The first source wins."""
    read = [_nested(source, variables) for source, variables in layers.items()]
    try:
        return Settings(layers=read)  # type: ignore[call-arg]
    except ValidationError as error:
        by_source = dict(zip(layers, read, strict=True))
        raise BadSettings(*(_explain(problem, by_source) for problem in error.errors())) from None


def _explain(problem: ErrorDetails, read: Mapping[str, Mapping[str, Any]]) -> SettingFault:
    known, place = {variable(path): info for path, info in fields()}, problem["loc"]
    name = variable(place[:2]) if variable(place[:2]) in known else variable(place[:1])
    given = {source: _as_variables(nested) for source, nested in read.items()}
    source, value = next(((each, found[name]) for each, found in given.items() if name in found), ("", None))
    item = next((step for step in place if isinstance(step, int)), None)
    rest = value[:item] + value[item + 1 :] if isinstance(value, list) and item is not None else None
    meaning = tr(" What it is: {text}.", text=tr(known[name].description or "")) if name in known else ""
    text = tr("{setting}: {problem}.", setting=_placed(name, source), problem=in_words(problem))
    return SettingFault(text + meaning, source, name, name, rest)


def _placed(name: str, source: str) -> str:
    return tr("{name} (in {source})", name=name, source=tr(source)) if source else name


def _as_variables(table: Mapping[str, Any]) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    for name, value in table.items():
        if isinstance(value, dict):
            variables |= {variable((name, inner)): each for inner, each in value.items()}
        else:
            variables[variable((name,))] = value
    return variables


def _nested(source: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    known = {variable(path): (path, info) for path, info in fields()}
    nested: dict[str, Any] = {}
    for given, value in variables.items():
        name = given.upper()
        if not name.startswith(PREFIX) or name in (CONFIG, SECRETS_DIR):
            continue
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1, cutoff=0.5)
            mend = (
                tr("Did you mean {name}?", name=close[0])
                if close
                else tr("Remove it; docs/settings.md lists them all.")
            )
            text = tr("{setting} is not a setting. {mend}", setting=_placed(name, source), mend=mend)
            meant = difflib.get_close_matches(name, known, n=1, cutoff=0.9) or [name]
            raise BadSettings(SettingFault(text, source, name, meant[0]))
        path, info = known[name]
        try:
            value = files.as_typed(value, info.annotation) if isinstance(value, str) else value
        except ValueError as error:
            text = tr("{setting}: {problem}.", setting=_placed(name, source), problem=error)
            raise BadSettings(SettingFault(text, source, name, name)) from None
        if value != "":
            (nested.setdefault(path[0], {}) if path[1:] else nested)[path[-1]] = value
    return nested
