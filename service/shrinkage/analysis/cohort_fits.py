"""Give each cohort its yardstick, by fitting it or from the stored model."""

from collections.abc import Iterator
from dataclasses import dataclass

from shrinkage.analysis.model_loading import load_model
from shrinkage.analysis.rows import merge
from shrinkage.analysis.stopwatch import Stopwatch
from shrinkage.analysis.survey import Cohort, Survey
from shrinkage.analysis.yardstick import Placed, Prepared, Yardstick, prepare
from shrinkage.core.fitting.fit import Fit, fit
from shrinkage.core.problem import Problem
from shrinkage.limits import Limits
from shrinkage.schema.model import Method


@dataclass(frozen=True)
class Fitting:
    prepared: Prepared
    problem: Problem
    fit: Fit


@dataclass(frozen=True)
class CohortFit:
    """`placed` are the counted units, if there are any. There is no `fitting` with a stored model."""

    cohort: Cohort
    yardstick: Yardstick
    placed: Placed | None
    fitting: Fitting | None

    def by_method(self, survey: Survey, method: Method) -> "CohortFit":
        """The same units under another estimator."""
        if method == survey.options.method:
            return self
        if self.fitting is None:
            return _scored(survey, self.cohort, load_model(survey, method))
        return _fitted(survey, self.cohort, self.fitting.prepared, method, Stopwatch())


def cohort_fits(survey: Survey, limits: Limits, stopwatch: Stopwatch) -> Iterator[CohortFit | Cohort]:
    """One at a time, to bound memory. A cohort that cannot be fitted comes back as it is."""
    stored = load_model(survey, survey.options.method) if survey.options.model else None
    for cohort in survey.cohorts:
        if stored is not None:
            stopwatch.lap("read")
            yield _scored(survey, cohort, stored)
        elif survey.can_estimate(cohort):
            prepared = prepare(survey, merge(survey, cohort.counted, counted=True), limits)
            yield _fitted(survey, cohort, prepared, survey.options.method, stopwatch)
        else:
            yield cohort
        stopwatch.lap("summarise")


def _fitted(
    survey: Survey, cohort: Cohort, prepared: Prepared, method: Method, stopwatch: Stopwatch
) -> CohortFit:
    problem = prepared.problem(method, survey.options.uncertainty == "plug_in")
    stopwatch.lap("read")
    found = fit(problem, survey.options.level)
    stopwatch.lap("fit")
    return CohortFit(cohort, *prepared.fitted(problem, found), Fitting(prepared, problem, found))


def _scored(survey: Survey, cohort: Cohort, stored: Yardstick) -> CohortFit:
    placed = (
        stored.place(survey, merge(survey, cohort.counted, counted=True)) if len(cohort.counted) else None
    )
    return CohortFit(cohort, stored, placed, None)
