"""Whole requests for other models of the same units."""

from benchmarks.speed.data import in_courses, with_coefficients
from benchmarks.speed.grid import Case, grid
from benchmarks.speed.targets import at_most


def methods(bench):
    """Methods and kinds of uncertainty."""
    print("\nWhole requests. The target for `full` against `plug_in` holds from 640 units up.")

    def cases(data):
        def case(method, uncertainty, *comparison):
            post = bench.post(data.request(method=method, uncertainty=uncertainty))
            return Case(f"`{method}`, `{uncertainty}`", post.whole, *comparison)

        plug_in = case("logit_normal", "plug_in")
        full = case("logit_normal", "full", plug_in.name, at_most(1.5) if len(data) >= 640 else None)
        return [plug_in, full] + [
            case(method, uncertainty, exact.name, at_most(2))
            for method in ("beta_binomial", "fay_herriot")
            for uncertainty, exact in (("plug_in", plug_in), ("full", full))
        ]

    grid(bench, bench.colleges(10, 640, 10_000, quick=(10, 640), large=100_000), cases)


def cohorts(bench):
    """Many small cohorts."""
    print("\nWhole requests for the same units, as one cohort and as cohorts of 20.")

    def cases(data):
        for uncertainty in ("full", "plug_in"):
            one = Case(
                f"one cohort, `{uncertainty}`", bench.post(data.request(uncertainty=uncertainty)).whole
            )
            many = bench.post(data.request_in_cohorts(20, uncertainty=uncertainty))
            yield one
            yield Case(f"{len(data) // 20} cohorts of 20, `{uncertainty}`", many.whole, one.name, at_most(15))

    grid(bench, bench.colleges(10_000, quick=(2000,)), cases)


def designs(bench):
    """Groups and many coefficients."""
    print("\nWhole requests. Groups are about three sections to a course and twelve courses to a subject.")

    def cases(data):
        default = Case("default", bench.post(data.request()).whole)
        grouped = in_courses(data)
        yield default
        for name, changed in (("groups", grouped), ("100 coefficients", with_coefficients(data, 100))):
            post = bench.post(changed.request(uncertainty="plug_in"))
            plug_in = Case(f"{name}, `plug_in`", post.whole, default.name)
            yield plug_in
            yield Case(f"{name}, `full`", bench.post(changed.request()).whole, plug_in.name, at_most(1.5))
        within = bench.post(grouped.request(rank_within="subject"))
        yield Case("groups, ranked within subject", within.whole, "groups, `full`")

    grid(bench, bench.colleges(640, 10_000), cases)
