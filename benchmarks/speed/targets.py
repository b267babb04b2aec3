"""Ratios against their targets, and the run's tally."""

from dataclasses import dataclass, field

from benchmarks.speed.markdown import figure, table


@dataclass(frozen=True)
class Target:
    bound: float
    is_ceiling: bool

    def __str__(self):
        return f"{'≤' if self.is_ceiling else '≥'} {self.bound:g}x"

    def shortfall(self, ratio):
        """The factor by which the ratio is on the wrong side: at most 1 when the target is met."""
        return ratio / self.bound if self.is_ceiling else self.bound / ratio


def at_least(bound):
    return Target(bound, is_ceiling=False)


def at_most(bound):
    return Target(bound, is_ceiling=True)


@dataclass(frozen=True)
class Ratio:
    what: str
    value: float
    target: Target | None

    @property
    def missed(self):
        return self.target is not None and self.target.shortfall(self.value) > 1

    def __str__(self):
        return f"**{figure(self.value)}x**" if self.missed else f"{figure(self.value)}x"


def verdict(*ratios):
    if not any(ratio.target for ratio in ratios):
        return ""
    return "missed" if any(ratio.missed for ratio in ratios) else "met"


@dataclass(frozen=True)
class Score:
    ratios: list[Ratio] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def judge(self, what, value, target):
        ratio = Ratio(what, value, target)
        if target:
            self.ratios.append(ratio)
        return ratio

    def skip(self, what, reason):
        print(f"\nSkipped {what}: {reason}")
        self.skipped.append(what)

    def summarise(self):
        missed = [ratio for ratio in self.ratios if ratio.missed]
        print(f"\n## Summary\n\n{len(self.ratios) - len(missed)} of {len(self.ratios)} targets met.")
        for heading, items in (("Skipped", self.skipped), ("Answers differ", self.disagreements)):
            if items:
                print(f"\n{heading}: {'; '.join(items)}.")
        missed.sort(key=lambda ratio: -ratio.target.shortfall(ratio.value))
        table([{"Missed, worst first": each.what, "Ratio": each, "Target": each.target} for each in missed])
