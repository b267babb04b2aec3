"""The options that every computing endpoint takes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from shrinkage.schema.model import Method, StoredModel

Uncertainty = Literal["full", "plug_in"]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    method: Method = "logit_normal"
    uncertainty: Uncertainty = "full"
    level: float = Field(0.9, gt=0, lt=1)
    higher_is_better: bool = True
    threshold: float | None = Field(None, gt=0, lt=1)
    flag_probability: float = Field(0.8, gt=0, lt=1)
    tail: float = Field(0.1, gt=0, le=0.5)
    categorical: list[str] = []
    groups: list[str] = []
    rank_within: str | None = None
    hide_below: int = Field(0, ge=0)
    include: list[Literal["explanation", "model"]] = []
    model: StoredModel | None = None
