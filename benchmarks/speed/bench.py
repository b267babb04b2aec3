"""What every section works with."""

from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.service import Service
from benchmarks.speed import timing
from benchmarks.speed.data import college_sections
from benchmarks.speed.peers.r import RSession
from benchmarks.speed.posting import Post
from benchmarks.speed.targets import Score


@dataclass(frozen=True)
class Bench:
    service: Service
    r: RSession
    quick: bool
    shared: Path
    score: Score = field(default_factory=Score)

    def colleges(self, *sizes, quick=(640,), large=None):
        """Sections of each size without and with the continuous covariate; the `large` size only with."""
        for size in quick if self.quick else sizes:
            for mark in (False, True):
                yield college_sections(size, mark)
        if large and not self.quick:
            yield college_sections(large, mark=True)

    def post(self, body, path="estimates"):
        return Post(self.service, path, body)

    def race(self, contenders):
        rounds = {"least_rounds": 2, "seconds": 0.4} if self.quick else {"least_rounds": 3, "seconds": 2}
        return timing.race(contenders, **rounds)
