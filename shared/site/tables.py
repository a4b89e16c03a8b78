"""What all tables of a TOML file that people write have in common."""

from pydantic import BaseModel, BeforeValidator, ConfigDict

# Where a list is expected, one text stands for a list of one.
ONE_OR_MORE = BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)


class Table(BaseModel):
    """An unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
