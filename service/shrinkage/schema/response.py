"""The JSON responses. Writers build them from columns; these models say what they hold and mean."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from shrinkage.schema.model import Method, StoredModel
from shrinkage.schema.notes import Notice, SkippedRow
from shrinkage.schema.options import Uncertainty

Share = Annotated[float, Field(ge=0, le=1)]
Percentile = Annotated[float, Field(ge=0, le=100)]
Spread = Annotated[float, Field(ge=0)]
Rank = Annotated[int, Field(ge=1)]
Zone = Literal["much_worse", "worse", "within", "better", "much_better"]

Trials = Annotated[int, Field(ge=0, description="How many could have succeeded.")]
RawRate = Annotated[Share | None, Field(description="Successes divided by trials: the unit's own result.")]
ExpectedRate = Annotated[
    Share | None,
    Field(description="What units like this one get: the estimate before its own trials are counted."),
]


class UnitRow(BaseModel):
    id: str = Field(description="The unit's name, as it was sent.")
    cohort: str | None = Field(description="The cohort in which the unit was fitted and ranked.")
    labels: dict[str, str] | None = Field(description="The unit's labels, as they were sent.")


class UnitEstimate(UnitRow):
    """One unit's results. Rates and probabilities run from 0 to 1; a value that does not exist is null."""

    successes: int | None = Field(ge=0, description="How many of the trials were successes.")
    trials: Trials
    raw_rate: RawRate
    expected_rate: ExpectedRate
    estimate: Share | None = Field(
        description="The best estimate of the true rate: the unit's own result, pulled towards the expected "
        "rate as far as chance could explain the difference."
    )
    lower: Share | None = Field(description="The low end of the interval for the true rate.")
    upper: Share | None = Field(description="The high end of the interval for the true rate.")
    shrinkage_weight: Share | None = Field(
        description="The share of the estimate that comes from other units. Near 0 the unit's own trials "
        "decide; near 1 they have little say."
    )
    rank: Rank | None = Field(
        description="The position by estimate. 1 is best, and equals share the smallest number."
    )
    ranked_among: Rank | None = Field(description="How many units were ranked together with this one.")
    rank_lower: Rank | None = Field(description="The best rank in the interval for the true rank.")
    rank_upper: Rank | None = Field(description="The worst rank in the interval for the true rank.")
    percentile: Percentile | None = Field(description="The rank on a scale from 0 to 100. High is good.")
    percentile_lower: Percentile | None = Field(
        description="The low end of the interval for the true percentile."
    )
    percentile_upper: Percentile | None = Field(
        description="The high end of the interval for the true percentile."
    )
    prob_bottom: Share | None = Field(
        description="The probability that the unit is truly among the worst: by default, the worst tenth."
    )
    prob_top: Share | None = Field(
        description="The probability that the unit is truly among the best: by default, the best tenth."
    )
    prob_worse_than_threshold: Share | None = Field(
        description="The probability that the true rate is on the bad side of the threshold, if one was set."
    )
    flagged: bool | None = Field(
        description="Whether the probability of being worse than the threshold is high enough for a flag."
    )
    interval_crosses_threshold: bool | None = Field(
        description="Whether the threshold lies inside the interval. If so, a flag calls for a look, not for "
        "consequences."
    )
    prob_worse_than_expected: Share | None = Field(
        description="The probability that the unit is truly worse than units like it."
    )
    explanation: str | None = Field(None, description="The unit's results in a sentence, on request.")


class UnitComparison(UnitRow):
    """One unit's estimate by each method."""

    raw_rate: RawRate
    beta_binomial: Share | None = Field(description="The estimate by the beta-binomial method.")
    fay_herriot: Share | None = Field(description="The estimate by the Fay-Herriot approximation.")
    logit_normal: Share | None = Field(description="The estimate by the exact logit-normal method.")
    approximation_gap: float | None = Field(
        description="The Fay-Herriot estimate minus the logit-normal one: the error of the approximation."
    )
    at_tau_lower: Share | None = Field(
        description="The logit-normal estimate if the spread between units is at the low end of its interval."
    )
    at_tau_upper: Share | None = Field(
        description="The logit-normal estimate if the spread between units is at the top of its interval."
    )


class UnitInFunnel(UnitRow):
    """One unit's place in the funnel, by two yardsticks."""

    trials: Trials
    raw_rate: RawRate
    expected_rate: ExpectedRate
    p_chance: Share | None = Field(
        description="How often chance alone would put a unit this far from its expected rate, either way."
    )
    zone_chance: Zone | None = Field(
        description="The unit's place against chance alone: within the limits, worse or better (outside the "
        "95% limits), or much worse or much better (outside the 99.8% limits)."
    )
    p_peers: Share | None = Field(
        description="How often a unit would be this far out, either way, given chance and the real spread "
        "between the other units."
    )
    zone_peers: Zone | None = Field(
        description="The unit's place against chance and the real spread between the other units, in the "
        "same five zones."
    )


class CohortRow(BaseModel):
    cohort: str | None = Field(description="The cohort that was fitted.")


class Fit(CohortRow):
    """The population that one cohort's units were pooled towards."""

    units: int = Field(ge=0, description="How many units entered the fit.")
    coefficients: dict[str, float] | None = Field(
        description="The effect of each covariate, in log-odds and the covariate's own units. A category's "
        "levels are measured from the first in code-point order.",
        examples=[{"intercept": 0.4, "entry_mark": 0.02, "mode=evening": -0.3}],
    )
    coefficient_errors: dict[str, float | None] | None = Field(
        description="The standard error of each coefficient; under full uncertainty, its posterior standard "
        "deviation."
    )
    tau: Spread | None = Field(
        description="The real spread between units, as a standard deviation in log-odds. The beta-binomial "
        "method has prior trials instead."
    )
    tau_lower: Spread | None = Field(description="The low end of the interval for the spread between units.")
    tau_upper: Spread | None = Field(description="The high end of the interval for the spread between units.")
    group_taus: dict[str, Spread] | None = Field(
        description="The real spread between groups, in log-odds, for each level of groups."
    )
    group_tau_intervals: (
        dict[str, Annotated[list[Spread], Field(min_length=2, max_length=2)] | None] | None
    ) = Field(description="The low and the high end of the interval for each spread between groups.")
    prior_trials: Spread | None = Field(
        description="What the population is worth in trials: a unit with this many has about half the say in "
        "its own estimate. There is no such number where there is no spread."
    )
    log_likelihood: float | None = Field(
        description="The marginal log-likelihood at the reported values. Fay-Herriot's is that of the "
        "empirical logits, so it cannot be compared with the other two."
    )
    flagged: int | None = Field(ge=0, description="How many units were flagged, if a threshold was set.")
    expected_false_flags: Spread | None = Field(
        description="How many of the flagged units are expected not to be truly past the threshold."
    )
    model: StoredModel | None = Field(
        None, description="The fitted model, on request. Send it back to score later units against it."
    )


class Pooling(BaseModel):
    """The estimated mean squared error of three ways to estimate the rates. Less is better."""

    none: Spread | None = Field(description="The mean squared error of giving each unit its raw rate.")
    complete: Spread | None = Field(
        description="The mean squared error of giving every unit the pooled rate."
    )
    partial: Spread | None = Field(description="The mean squared error of giving each unit its estimate.")


class ComparisonFit(CohortRow):
    """What pooling gains in one cohort."""

    pooling: Pooling | None = Field(description="The errors of no pooling, complete and partial pooling.")


class FunnelCurves(BaseModel):
    """One yardstick's limits as curves. No count passes a limit of 0 or 1."""

    trials: list[Annotated[int, Field(ge=1)]] = Field(
        description="The trials at which the limits are given, rising. Join them by straight lines on a log "
        "scale of trials."
    )
    lower_998: list[Share] = Field(description="The lower 99.8% limit.")
    lower_95: list[Share] = Field(description="The lower 95% limit.")
    upper_95: list[Share] = Field(description="The upper 95% limit.")
    upper_998: list[Share] = Field(description="The upper 99.8% limit.")
    rates: list[Share] = Field(
        description="The height at which to draw each of the panel's `units`, so that none is on the wrong "
        "side of a curve for its zone: the raw or adjusted rate, moved onto a curve where need be."
    )


class FunnelPanel(BaseModel):
    """Units that share one set of curves: a comparison group where there are few, and otherwise a cohort."""

    cohort: str | None = Field(description="The cohort that the panel's units belong to.")
    group: dict[str, bool | int | float | str | None] = Field(
        description="The covariates that tell this panel from the cohort's others, if it has any.",
        examples=[{"mode": "evening"}],
    )
    adjusted: bool = Field(
        description="Whether the units differ in their covariates, so that `rates` are adjusted to the "
        "typical unit instead of raw."
    )
    expected_rate: Share = Field(description="The expected rate of the typical unit, whose limits these are.")
    units: list[Annotated[int, Field(ge=0)]] = Field(
        description="The positions of the panel's units in the response's `units`, counted from 0."
    )
    chance: FunnelCurves = Field(description="The limits of chance alone.")
    peers: FunnelCurves = Field(description="The limits of chance and the real spread between units.")


class Response(BaseModel):
    method: Method = Field(description="The estimator that was used.")
    uncertainty: Uncertainty = Field(
        description="Whether the results carry the uncertainty in the population's centre and spread."
    )
    level: Share = Field(description="The probability in every interval.")
    skipped: list[SkippedRow] = Field(
        description="The rows of an upload that held data and did not become a unit, each with the reason."
    )
    warnings: list[Notice] = Field(description="What to know before acting on these results.")


class EstimatesResponse(Response):
    """Estimates, weights, rank intervals and flags."""

    fits: list[Fit] = Field(description="One fit for each cohort.")
    units: list[UnitEstimate] = Field(description="One row for each unit, in the request's order.")


class ComparisonsResponse(Response):
    """The three estimators side by side, and what pooling gains."""

    fits: list[ComparisonFit] = Field(description="One pooling table for each cohort.")
    units: list[UnitComparison] = Field(description="One row for each unit, in the request's order.")


class FunnelResponse(Response):
    """Funnel limits, and each unit's place in them."""

    fits: list[Fit] = Field(description="One fit for each cohort.")
    units: list[UnitInFunnel] = Field(description="One row for each unit, in the request's order.")
    limits: list[FunnelPanel] = Field(
        description="The curves, for portals that draw their own funnel: one entry for each panel."
    )


def _meanings(*models: type[BaseModel]) -> dict[str, str]:
    return {name: field.description or "" for model in models for name, field in model.model_fields.items()}


# Two tables, because `flagged` means one thing for a unit and another for a fit.
FIELD_MEANINGS = _meanings(UnitEstimate, UnitComparison, UnitInFunnel)
FIT_MEANINGS = _meanings(Fit, ComparisonFit, Pooling)
SHARE_FIELDS = frozenset(
    name
    for model in (UnitEstimate, UnitComparison, UnitInFunnel)
    for name, field in model.model_fields.items()
    if field.annotation == Share | None
)
