"""Gather a request's warnings, and tell each once, with the cohorts and the things that it concerns."""

from collections import defaultdict

from shrinkage.analysis import caution_checks
from shrinkage.analysis.caution_texts import TEXTS
from shrinkage.analysis.cohort_fits import CohortFit
from shrinkage.analysis.survey import Cohort, Survey
from shrinkage.core.arrays import FloatArray
from shrinkage.schema.notes import Notice
from shrinkage.schema.validation import show

_NAMED = 5


class Cautions:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._found: dict[str, list[tuple[str | None, str | None]]] = defaultdict(list)
        for code, thing in caution_checks.in_request(survey):
            self._found[code].append((None, thing))

    def not_fitted(self, cohort: Cohort) -> None:
        self._found["cohort_not_fitted"].append((cohort.name, None))

    def review(self, each: CohortFit, log_likelihood: FloatArray, estimate: FloatArray) -> None:
        for code, thing in caution_checks.in_cohort(self._survey, each, log_likelihood, estimate):
            self._found[code].append((each.cohort.name, thing))

    def notices(self) -> list[Notice]:
        notices = list(self._survey.dataset.warnings)
        for code, text in TEXTS.items():
            if code in self._found:
                cohorts, things = map(_distinct, zip(*self._found[code], strict=True))
                where = f" in cohort{'s' * (len(cohorts) > 1)} {_listing(cohorts)}" if cohorts else ""
                notices.append(Notice(code=code, message=text.format(where=where, things=_listing(things))))
        return notices


def _distinct(names: tuple[str | None, ...]) -> list[str]:
    return [show(name) for name in dict.fromkeys(names) if name is not None]


def _listing(things: list[str]) -> str:
    if len(things) > _NAMED:
        return f"{', '.join(things[:_NAMED])} and {len(things) - _NAMED:,} more"
    return " and ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))
