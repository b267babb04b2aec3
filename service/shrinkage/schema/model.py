"""The stored model: the one thing that callers keep between releases."""

from typing import Literal

from pydantic import BaseModel

Method = Literal["logit_normal", "beta_binomial", "fay_herriot"]


class StoredModel(BaseModel):
    version: Literal[1]
    method: Method
    coefficients: dict[str, float]
    tau: float | None = None
    prior_trials: float | None = None
