"""Published tables, unchanged, through the running service."""

import csv

import pytest

PASSES = "A+,A,A-,B+,B,B-,C+,C,C-,CR,P"
GRADES = f"{PASSES},D+,D,D-,F,I,NC,W"


@pytest.fixture
def upload(client, shared):
    def post(name, **fields):
        reply = client.post(
            "/v1/estimates", files={"file": (shared / "files" / name).read_bytes()}, data=fields
        )
        assert reply.status_code == 200, reply.text
        return reply.json()

    return post


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_section_of_a_university_is_a_unit(upload, shared):
    name = "utd_sections.csv"
    found = upload(name, id="Subject,Catalog Nbr,Section", cohort="Term", successes=PASSES, trials=GRADES)

    def total(row, grades):
        return sum(float(row[grade] or 0) for grade in grades.split(","))

    assert [(u["cohort"], u["id"], u["successes"], u["trials"]) for u in found["units"]] == [
        (r["Term"], f"{r['Subject']} {r['Catalog Nbr']} {r['Section']}", total(r, PASSES), total(r, GRADES))
        for r in rows_of(shared / "files" / name)
    ]
    assert (len(found["fits"]), found["skipped"]) == (6, [])


def test_emergency_departments_are_ranked_each_month(upload, shared):
    name, mapping = "nhs_ae_attendances.csv", {"successes": "breaches", "trials": "attendances"}
    found = upload(name, id="org_code", cohort="period", where="type=1", higher_is_better="false", **mapping)
    assert len(found["units"]) == sum(row["type"] == "1" for row in rows_of(shared / "files" / name))
    march = [unit for unit in found["units"] if unit["cohort"] == "2019-03-01"]
    assert (len(found["fits"]), len(march)) == (36, 134)
    assert min(march, key=lambda unit: unit["estimate"])["rank"] == 1


@pytest.mark.parametrize(
    ("name", "rate", "authorities"),
    [("dfe_gcse_local_authorities.csv", "#5", 151), ("dfe_gcse_alternative_provision.xlsx", "#10", 145)],
)
def test_only_local_authorities_are_units(upload, name, rate, authorities):
    found = upload(name, id="#1", labels="#2", rate=rate, trials="#3", where="#2!=E92000001")
    kinds = {code[:3] for unit in found["units"] for code in unit["labels"].values()}
    assert (len(found["units"]), kinds) == (authorities, {"E06", "E08", "E09", "E10"})
    assert len(found["units"]) + len(found["skipped"]) == 152 + 11 + 1  # with the regions and their total
