"""Find what a reader should know before acting on the results."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from shrinkage.analysis.caution_texts import TEXTS
from shrinkage.analysis.cohort_fits import CohortFit, Fitting
from shrinkage.analysis.covariates import Category
from shrinkage.analysis.survey import Cohort, Survey
from shrinkage.analysis.yardstick import Placed
from shrinkage.core.arrays import FloatArray
from shrinkage.core.diagnosis import (
    approximation_gap,
    fitted_outliers,
    has_no_maximum,
    outliers,
    shows_no_spread,
)
from shrinkage.core.posterior import point_estimates
from shrinkage.schema.model import coefficient_name
from shrinkage.schema.notes import Notice
from shrinkage.schema.validation import show

_FEW_UNITS = 10
_FEW_FOR_PLUG_IN = 30
_MATERIAL_GAP = 0.02
_NAMED = 5


class Cautions:
    """Each code is told once, with the cohorts and the things that it concerns."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._found: dict[str, dict[str | None, list[str]]] = defaultdict(dict)
        for name, covariate in {**survey.covariates, **survey.groups}.items():
            if isinstance(covariate, Category) and covariate.missing:
                self._add("missing_category", None, [show(name)])
        if survey.options.model is not None:
            used = {*survey.covariates, *survey.groups, survey.options.rank_within}
            self._add_any(
                "unused_covariate", None, (show(n) for n in survey.dataset.covariates if n not in used)
            )

    def not_fitted(self, cohort: Cohort) -> None:
        self._add("cohort_not_fitted", cohort.name)

    def review(
        self, each: CohortFit, placed: Placed, log_likelihood: FloatArray, estimate: FloatArray
    ) -> None:
        cohort, weights = each.cohort.name, placed.population.weights
        if each.fitting is not None:
            self._review_fit(cohort, each.fitting)
            self._review_design(cohort, each.fitting)
            if len(each.cohort.uncounted):
                unseen = each.yardstick.design.unseen(self._survey.covariates, each.cohort.uncounted)
                self._add_any(
                    "unseen_category", cohort, (show(name) for name in unseen if unseen[name].any())
                )
            rows = fitted_outliers(each.fitting.problem, each.fitting.fit, log_likelihood)
        else:
            rows = outliers(placed.estimator, placed.given, weights[:, None] * np.ones(len(placed.rows)))
        if len(rows):
            units = placed.merged.units[np.isin(placed.merged.row_of, rows)]
            self._add("outlier", cohort, map(show, sorted(self._survey.dataset.ids[unit] for unit in units)))
        if self._survey.options.method == "fay_herriot" and self._approximation_matters(
            each, placed, estimate
        ):
            self._add("fay_herriot_approximation", cohort)

    def notices(self) -> list[Notice]:
        notices = list(self._survey.dataset.warnings)
        for code, text in TEXTS.items():
            if found := self._found.get(code):
                things = list(dict.fromkeys(thing for listed in found.values() for thing in listed))
                cohorts = [show(name) for name in found if name is not None]
                where = f" in cohort{'s' * (len(cohorts) > 1)} {_listing(cohorts)}" if cohorts else ""
                notices.append(Notice(code=code, message=text.format(where=where, things=_listing(things))))
        return notices

    def _add(self, code: str, cohort: str | None, things: Iterable[str] = ()) -> None:
        self._found[code].setdefault(cohort, []).extend(things)

    def _add_any(self, code: str, cohort: str | None, things: Iterable[str]) -> None:
        if listed := list(things):
            self._add(code, cohort, listed)

    def _approximation_matters(self, each: CohortFit, placed: Placed, estimate: FloatArray) -> bool:
        """The exact method is fitted only where a look at the small counts leaves it in doubt."""
        given = each.fitting.fit.given(each.fitting.problem) if each.fitting else placed.given
        gap = approximation_gap(given, placed.population.weights, estimate)
        if (
            (gap > 0.1 * _MATERIAL_GAP or (gap and placed.tied))
            and gap <= _MATERIAL_GAP
            and (exact := each.by_method(self._survey, "logit_normal").placed)
        ):
            found = point_estimates(
                exact.estimator, exact.given, exact.population.weights, new=not exact.fitted
            )
            gap = float(np.abs(found.estimate - estimate).max())
        return gap > _MATERIAL_GAP

    def _review_fit(self, cohort: str | None, fitting: Fitting) -> None:
        problem, fit = fitting.problem, fitting.fit
        if problem.units < (_FEW_FOR_PLUG_IN if problem.plug_in else _FEW_UNITS):
            self._add("few_units_for_plug_in" if problem.plug_in else "few_units", cohort)
        if problem.plug_in and has_no_maximum(problem, fit):
            self._add("no_maximum", cohort)
        elif not fit.converged:
            self._add("not_converged", cohort)
        elif shows_no_spread(problem, fit):
            self._add("no_spread", cohort)
        names = enumerate(self._survey.groups, start=1)
        self._add_any(
            "redundant_groups", cohort, (show(name) for level, name in names if level not in problem.free)
        )

    def _review_design(self, cohort: str | None, fitting: Fitting) -> None:
        design, merged = fitting.prepared.design, fitting.prepared.merged
        used = {term.covariate for term in design.terms}
        redundant = [name for name in self._survey.covariates if name not in used]
        redundant += [term.name for term in design.dropped if term.covariate in used]
        self._add_any("redundant_covariate", cohort, map(show, redundant))
        for name in design.levels:
            category = self._survey.covariates[name]
            if name in used and isinstance(category, Category):
                codes = category.codes[merged.first]
                units, passed, tried = (
                    np.bincount(codes, merged.copies * counts)
                    for counts in (1, merged.successes, merged.trials)
                )
                for code, odd in (
                    ("small_category", units <= 2),
                    ("uniform_category", passed * (tried - passed) == 0),
                ):
                    levels = np.flatnonzero(odd & (units > 0))
                    self._add_any(
                        code, cohort, (show(coefficient_name(name, category.levels[i])) for i in levels)
                    )


def _listing(things: list[str]) -> str:
    if len(things) > _NAMED:
        return f"{', '.join(things[:_NAMED])} and {len(things) - _NAMED:,} more"
    return " and ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))
