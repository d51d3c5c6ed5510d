"""The compilers that the operator defines in the environment. A project knows only a name."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, SecretStr, model_validator

from quoth.types.common.validation import Input, Name
from quoth.types.errors import InvalidInput

from ..tasks import CompilerError, TokenUsage

Provider = Literal["compatible", "openai", "openrouter", "codex", "claude"]
Price = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]

URLS = {"openai": "https://api.openai.com/v1", "openrouter": "https://openrouter.ai/api/v1"}
MILLION = 1_000_000


class Endpoint(Input):
    """Each field is a variable: `url` of the compiler `local` is QUOTH_COMPILER_LOCAL_URL."""

    provider: Provider = "compatible"
    url: Annotated[HttpUrl | None, Field(repr=False)] = None
    model: Name | None = None
    key: SecretStr | None = None
    command: str | None = None
    format: Literal["schema", "json", "text"] = "schema"
    timeout: Annotated[float, Field(gt=0, le=3600)] = 120
    window_tokens: Annotated[int, Field(ge=200, le=100_000)] = 3000
    output_tokens: Annotated[int, Field(ge=100, le=200_000)] = 8192
    input_price: Price | None = None
    output_price: Price | None = None
    only: str = ""
    zero_retention: bool = True

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needs = {"compatible": ["url", "model"], **{name: ["model", "key"] for name in URLS}}
        required = needs.get(self.provider, [])
        if (self.input_price, self.output_price) != (None, None):
            required += ["input_price", "output_price"]
        if missing := [name for name in required if getattr(self, name) is None]:
            raise ValueError(f"needs {missing[0].upper()}")
        if self.key and not re.fullmatch(r"[!-~]+", self.key.get_secret_value()):
            raise ValueError("has a KEY with spaces, or characters that a header cannot carry")
        return self

    @property
    def model_name(self) -> str:
        """A command line has a default model of its own."""
        return self.model or self.provider

    def usage(self, tokens_in: object, tokens_out: object, cost: object = None) -> TokenUsage:
        """The provider's own figure for the cost comes before the operator's prices."""
        read, written, paid = _amount(tokens_in), _amount(tokens_out), _amount(cost)
        if paid is None and self.input_price is not None and self.output_price is not None:
            if read is not None and written is not None:
                paid = (read * self.input_price + written * self.output_price) / MILLION
            elif self.input_price == self.output_price == 0:
                paid = 0
        return TokenUsage(
            input_tokens=None if read is None else int(read),
            output_tokens=None if written is None else int(written),
            cost_usd=paid,
        )


@dataclass(frozen=True, slots=True)
class CompilerOffer:
    """All that a project may know of a compiler."""

    name: str
    provider: Provider | None
    model: str | None
    problem: str | None
    """What is wrong with its definition."""


def names() -> list[str]:
    listed = os.environ.get("QUOTH_COMPILERS", "").replace(",", " ").split()
    return list(dict.fromkeys(listed))


def find(name: str) -> Endpoint:
    if name not in names():
        raise CompilerError(f"The compiler {name} is not in QUOTH_COMPILERS.", "wait")
    prefix = f"QUOTH_COMPILER_{re.sub('[^A-Z0-9]', '_', name.upper())}_"
    given = {
        field: value
        for field in [*Endpoint.model_fields, "key_file"]
        if (value := os.environ.get(prefix + field.upper(), "").strip())
    }
    try:
        if file := given.pop("key_file", None):
            given["key"] = Path(file).read_text(errors="replace").strip()
        return Endpoint.parse(given)
    except OSError as error:
        fault = f"{prefix}KEY_FILE cannot be read: {error.strerror}"
    except InvalidInput as error:
        subject = prefix + (error.field or "*").upper()
        fault = f"{subject} {error.message.removeprefix('The input ')}"
    raise CompilerError(f"{fault}.", "wait")


def as_defined_here(name: str | None) -> Endpoint:
    """The defaults if this process does not define it. It may be defined only on the workers."""
    try:
        return find(name or "")
    except CompilerError:
        return Endpoint.model_construct()


def offers() -> list[CompilerOffer]:
    return [_offer(name) for name in names()]


def _offer(name: str) -> CompilerOffer:
    try:
        endpoint = find(name)
    except CompilerError as error:
        return CompilerOffer(name, None, None, str(error))
    return CompilerOffer(name, endpoint.provider, endpoint.model, None)


def _amount(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 1e9 else None
