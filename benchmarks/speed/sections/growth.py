"""How time and memory grow with the units."""

import tracemalloc

from benchmarks.memory import watching_memory
from benchmarks.service import running_service
from benchmarks.speed.data import college_sections, in_courses
from benchmarks.speed.markdown import duration, figure, table
from benchmarks.speed.posting import Post
from benchmarks.speed.sections.interfaces import JSON, OUTPUTS
from benchmarks.speed.targets import at_most, verdict
from shrinkage.limits import Limits
from shrinkage.operations import run

_TIME, _MEMORY = at_most(14), at_most(11)


def scaling(bench):
    """Ten times the units."""
    print("\nThe default request, against one with a tenth of the units. Memory is the most that it has")
    print("allocated at once, by tracemalloc: in resident memory, the idle service would hide the growth.")
    sizes = (10, 100, 1000, 10_000) if bench.quick else (10, 100, 1000, 10_000, 100_000)
    largest = () if bench.quick else (50_000, 500_000)
    series = {
        "": (sizes, lambda size: college_sections(size, mark=False)),
        " + mark": (sizes + largest, lambda size: college_sections(size, mark=True)),
        " + mark, groups": (sizes[2:], lambda size: in_courses(college_sections(size, mark=True))),
    }
    rows = []
    for suffix, (each, data_of) in series.items():
        rows += _growth_rows(bench, suffix, {size: data_of(size).request() for size in each})
    table(rows)


def memory(bench):
    """Peak memory at the largest size."""
    data = college_sections(10_000 if bench.quick else Limits().max_units, mark=True)
    print(f"\nOne request each for {data.name}, to a new service. Memory is resident, for all of its")
    print("processes together, and is read every 10 ms.")
    request = data.request()
    names = (JSON, "XLSX out", "report", "comparisons", "funnel")
    requests = {name: (OUTPUTS[name], request) for name in names}
    requests["CSV in and out"] = OUTPUTS["CSV out"], data.upload(data.csv)
    requests["XLSX in"] = OUTPUTS[JSON], data.upload(data.xlsx)
    rows = []
    for name, (path, body) in requests.items():
        with running_service() as service, watching_memory(service) as readings:
            milliseconds = Post(service, path, body).whole()
        idle, peak = (f"{megabytes:,.0f} MB" for megabytes in (readings[0], max(readings)))
        rows.append({"What": name, "Time": duration(milliseconds), "Idle": idle, "Peak": peak})
    table(rows)


def _growth_rows(bench, suffix, bodies):
    times = bench.race({size: bench.post(body).whole for size, body in bodies.items()})
    run("estimates", *bodies[min(bodies)], "json", Limits())  # what is loaded once is not the request's
    peaks = {size: _peak_megabytes(body) for size, body in bodies.items()}
    for size in sorted(bodies):
        name, tenth = f"{size:,}{suffix}", size // 10
        row = {"Units": name, "Time": duration(times[size]), "Memory": f"{figure(peaks[size])} MB"}
        if tenth in bodies:
            slower = bench.score.judge(f"time for {name} against a tenth", times[size] / times[tenth], _TIME)
            larger = bench.score.judge(
                f"memory for {name} against a tenth", peaks[size] / peaks[tenth], _MEMORY
            )
            row |= {f"Time, {_TIME}": slower, f"Memory, {_MEMORY}": larger, "Result": verdict(slower, larger)}
        yield row


def _peak_megabytes(body):
    tracemalloc.start()
    try:
        run("estimates", *body, "json", Limits())
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
