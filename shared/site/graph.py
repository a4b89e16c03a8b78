"""The `[graph]` table of `sites.toml`: what kinds of fact there are, aliases and prices."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from shared.site.tables import ONE_OR_MORE, Table

LABELS = ("Company", "Person", "Product", "Integration", "Location")


def _name(name: str) -> str:
    """These names are written into Cypher, which cannot take them as parameters."""
    if not re.fullmatch(r"[A-Z][A-Za-z0-9_]{0,39}", name):
        raise ValueError(f"{name!r} must be a capital and up to 39 letters, digits or underscores")
    return name


_Name = Annotated[str, AfterValidator(_name)]
_Names = Annotated[tuple[_Name, ...], ONE_OR_MORE]
_Price = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]


class Relation(Table):
    subjects: Annotated[_Names, Field(min_length=1)]
    objects: Annotated[_Names, Field(min_length=1)]
    meaning: str = ""  # for the model


_RELATIONS = {
    "WORKS_AT": ("Person", "Company", "is on its staff now; detail is the job title"),
    "OFFERS": ("Company", "Product", "makes or sells it"),
    "INTEGRATES_WITH": (("Company", "Product"), "Integration", "connects to this outside tool"),
    "PARTNERS_WITH": ("Company", "Company", "calls it a partner; a customer is not one"),
    "LOCATED_IN": ("Company", "Location", "has an office in this city; detail is its country"),
}


class GraphSettings(Table):
    labels: _Names = ()  # besides the built-in ones, like `relations`
    relations: dict[_Name, Relation] = {}
    aliases: dict[
        str, Annotated[tuple[str, ...], ONE_OR_MORE]
    ] = {}  # a name, and its other spellings
    usd_per_million_input_tokens: _Price | None = None
    usd_per_million_output_tokens: _Price | None = None

    @property
    def all_labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*LABELS, *self.labels)))

    @property
    def all_relations(self) -> dict[str, Relation]:
        built_in = {
            name: Relation.model_validate(dict(zip(Relation.model_fields, fields, strict=True)))
            for name, fields in _RELATIONS.items()
        }
        return built_in | self.relations

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name, relation in self.relations.items():
            if unknown := {*relation.subjects, *relation.objects}.difference(self.all_labels):
                raise ValueError(f"{name} uses the label {min(unknown)}: add that to `labels`")
        names = [name.lower() for name in (*self.all_labels, *(_RELATIONS | self.relations))]
        if len(set(names)) < len(names):
            raise ValueError("two of the labels and relations have one name, apart from its case")
        return self
