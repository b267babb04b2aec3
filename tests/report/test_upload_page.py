import os
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from benchmarks.service import running_service
from tests.report.reports import HOSTILE

GRADES = """Term,Course,Section,A,B,C,F
May,Maths,01,10,12,8,2
May,Maths,02,1,2,2,35
June,Maths,01,9,9,9,9
May,Art,01,4,3,1,0
May,Art,02,20,25,10,9
"""
COUNTS = "id,successes,trials\nA,6,10\nB,71,84\nC,17,41\n"


@pytest.fixture
def form(page, server_url):
    page.goto(server_url)
    return page


def upload(page, content, name="results.csv"):
    data = content if isinstance(content, bytes) else content.encode()
    page.locator("#file").set_input_files({"name": name, "mimeType": "text/csv", "buffer": data})


def pick(page, **columns):
    """A list is ticked, and one column chosen from the menu."""
    for field, chosen in columns.items():
        picker = page.locator(f"column-picker[name={field}]")
        if isinstance(chosen, str):
            picker.get_by_role("combobox").select_option(label=chosen)
            continue
        if picker.get_attribute("several"):
            picker.get_by_role("button").click()
        for name in chosen:
            picker.get_by_role("checkbox", name=name, exact=True).check()


def keep_rows(page, *conditions):
    page.get_by_text("Use only some of the rows").click()
    for column, test, value in conditions:
        page.get_by_role("button", name="Add a filter").click()
        row = page.locator(".filter").last
        row.get_by_label("Column").select_option(label=column)
        row.get_by_label("Test").select_option(label=test)
        row.get_by_label("Value").fill(value)


def make_report(page):
    page.get_by_role("button", name="Make the report").click()
    return shown_report(page)


def shown_report(page):
    expect(page.locator("#result")).to_be_visible()
    report = page.frame_locator("#report")
    expect(report.get_by_label("Search")).to_be_visible()  # so its script has run
    return report


def column(report, heading):
    place = report.locator("#units thead th").all_text_contents().index(heading)
    return report.locator(f"#units tbody tr > :nth-child({place + 1})").all_text_contents()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_text(name).click()
    return Path(started.value.path())


def test_a_real_file_is_uploaded_mapped_and_read(form, shared):
    form.locator("#file").set_input_files(shared / "files/nhs_ae_attendances.csv")
    pick(form, id="org_code", successes="breaches", trials="attendances")
    keep_rows(form, ("period", "is", "2019-03-01"), ("type", "is", "1"))
    form.get_by_label("Which way is good?").select_option(label="A lower rate is better")
    form.get_by_label("Threshold").fill("25")
    report = make_report(form)
    expect(report.get_by_role("heading", level=1)).to_contain_text("134 units")
    expect(report.locator("#questions tbody tr").first).to_contain_text("Chance")
    assert int(report.locator("#questions td b").nth(1).text_content()) > 110  # hospitals really differ
    expect(report.locator(".clear")).to_contain_text("The whole 90% interval is above 25%")


def test_a_real_workbook_of_percentages_reports_its_skipped_rows(form, shared):
    form.locator("#file").set_input_files(shared / "files/dfe_gcse_alternative_provision.xlsx")
    form.get_by_label("A percentage").check()
    for field, place in (("id", 1), ("trials", 3), ("rate", 10)):
        form.locator(f"column-picker[name={field}] select").select_option(index=place)
    expect(make_report(form).locator("#warnings")).to_contain_text("England3")  # all schools, as a yardstick
    keep_rows(form, ("Region/ Local Authority", "is not", "England3"))
    report = make_report(form)
    assert len(column(report, "Unit")) == 145
    expect(report.locator("#skipped")).to_contain_text("North East")


def test_summed_grades_a_joined_id_a_filter_and_groups(form):
    upload(form, GRADES)
    pick(form, id=["Course", "Section"], successes=["A"], trials=["A"])
    form.locator("[name=successes]").get_by_label("C", exact=True).click(modifiers=["Shift"])
    form.get_by_label("Successes and failures").check()
    pick(form, failures="F")
    keep_rows(form, ("Term", "is not", "June"))
    form.get_by_text("Compare like with like").click()
    pick(form, groups=["Course"])
    form.get_by_label("Threshold").fill("57.1")
    report = make_report(form)

    assert column(report, "Unit") == ["Maths 01", "Maths 02", "Art 01", "Art 02"]
    assert column(report, "Trials") == ["32", "40", "8", "64"]
    assert report.locator(".clear dt").all_text_contents() == ["Maths 02"]
    expect(form.locator("#curl")).to_contain_text(
        "-F id=Course,Section -F successes=A,B,C -F failures=F -F groups=Course -F 'where=Term!=June' "
        "-F threshold=0.571 "
    )
    report.get_by_role("link", name="Method").click()
    expect(report.get_by_role("heading", name="Method")).to_be_in_viewport()


def test_one_row_per_student_shows_the_values_that_are_in_no_list(form):
    upload(form, "Class,Result\n" + "X,Pass\nX,Fail\nY,Pass\nY,Pass\nY,Absent\n" * 3)
    form.get_by_label("One row per student").check()
    pick(form, id="Class", outcome="Result")
    form.get_by_label("are a success").fill("pass")
    form.get_by_label("are a failure").fill("fail")
    form.get_by_role("button", name="Make the report").click()
    expect(form.locator("#problem")).to_contain_text("'Absent' (3)")
    expect(form.locator("#problem")).to_be_focused()
    form.get_by_label("to leave out").fill("absent")
    assert column(make_report(form), "Raw rate") == ["50.0%", "100.0%"]
    expect(form.locator("#problem")).to_be_hidden()


def test_another_sheet_brings_its_own_columns(form, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Blank"
    sheet = book.create_sheet("Marks")
    for row in (["Unit", "n", "n"], ["A", 6, 10], ["B", 71, 84]):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    form.locator("#file").set_input_files(tmp_path / "book.xlsx")
    expect(form.locator("#problem")).to_contain_text("This sheet is empty")
    form.get_by_label("Sheet").select_option("Marks")
    pick(form, id="Unit", successes="n (column 2)", trials="n (column 3)")
    assert column(make_report(form), "Trials") == ["10", "84"]


def test_an_error_leads_to_the_field_that_mends_it(form):
    upload(form, COUNTS.replace("A", "Zoë").encode("cp1252"))
    form.get_by_role("button", name="Go to “Text encoding”").click()
    expect(form.get_by_label("Text encoding")).to_be_focused()
    form.get_by_label("Text encoding").select_option("cp1252")
    assert column(make_report(form), "Unit") == ["Zoë", "B", "C"]


def test_downloads_repeat_the_report_on_show_and_not_later_changes(form):
    upload(form, COUNTS)
    make_report(form)
    form.get_by_label("Threshold").fill("50")
    form.get_by_label("Threshold").blur()
    expect(form.locator("#stale")).to_be_visible()
    assert "No threshold was set" in download(form, "Download the report").read_text(encoding="utf-8")
    assert len(download(form, "Download CSV").read_text(encoding="utf-8").splitlines()) == 4
    with download(form, "Download for Excel").open("rb") as book:
        assert [row[0] for row in openpyxl.load_workbook(book).active.values] == ["id", "A", "B", "C"]


@pytest.mark.skipif(not shutil.which("curl"), reason="Needs curl.")
def test_the_curl_line_gives_the_same_report_whatever_the_names(form, tmp_path):
    file = tmp_path / 'it\'s $(echo a), "b";c.csv'
    header = f'@id,{HOSTILE[0]},"a, b",`note`;type=x\n'
    file.write_text(header + f"{HOSTILE[0]},6,10,it's\na&b,71,84,it's\nC,1,2,other\n")
    form.locator("#file").set_input_files(file)
    pick(form, id="@id", successes=HOSTILE[0], trials="a, b")
    keep_rows(form, ("`note`;type=x", "is", "it's"))
    assert column(make_report(form), "Unit") == [HOSTILE[0], "a&b"]

    line = form.locator("#curl").text_content()
    subprocess.run(["sh", "-c", line], cwd=tmp_path, env={"PATH": os.environ["PATH"]}, check=True)
    (written,) = tmp_path.glob("*.html")
    assert written.read_bytes() == download(form, "Download the report").read_bytes()


def test_work_shows_progress_and_can_be_cancelled_or_tried_again(form):
    upload(form, COUNTS)
    form.route("**/v1/estimates*", lambda route: None, times=1)  # never answered
    form.get_by_role("button", name="Make the report").click()
    expect(form.get_by_role("progressbar")).to_be_visible()
    form.get_by_role("button", name="Cancel").click()
    expect(form.get_by_role("progressbar")).to_be_hidden()
    expect(form.get_by_role("button", name="Make the report")).to_be_focused()

    form.route("**/v1/estimates*", lambda route: route.abort(), times=1)
    form.get_by_role("button", name="Make the report").click()
    expect(form.locator("#problem")).to_contain_text("could not be reached")
    form.get_by_role("button", name="Try again").click()
    assert column(shown_report(form), "Unit") == ["A", "B", "C"]


def test_a_file_saved_again_is_asked_for_again_and_keeps_its_columns(form, tmp_path):
    file = tmp_path / "results.csv"
    file.write_text("Class,Passed,Sat\nA,6,10\nB,71,84\n")
    form.locator("#file").set_input_files(file)
    pick(form, id="Class", successes="Passed", trials="Sat")
    file.write_text("Sat,Passed,Class\n10,6,A\n84,71,B\n41,17,C\n")
    os.utime(file, (0, 10**9))
    form.get_by_role("button", name="Make the report").click()
    expect(form.locator("#problem")).to_contain_text("The file has changed")
    form.locator("#file").set_input_files(file)
    assert column(make_report(form), "Trials") == ["10", "84", "41"]


def test_the_report_works_in_a_tab_of_its_own(form):
    upload(form, COUNTS)
    make_report(form)
    with form.context.expect_page() as opened:
        form.get_by_role("link", name="Open in a new tab").click()
    opened.value.get_by_label("Search").fill("B")
    expect(opened.value.locator("#showing")).to_contain_text("1 found among 3 units")


def test_the_examples_settings_do_not_reach_the_users_file(form):
    form.get_by_role("button", name="Try the example college").click()
    expect(shown_report(form).locator("header")).to_contain_text("The threshold is 60%")
    upload(form, COUNTS)
    expect(make_report(form).locator("#flags")).to_contain_text("No threshold was set")


def test_by_keyboard_on_a_phone_with_a_key_under_a_prefix(page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    with running_service(root_path="/rates", api_keys="open-sesame") as service:
        page.goto(f"{service.url}/rates/")
        for key in ("Tab", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type("wrong\n")
        expect(page.get_by_text("That key was not accepted.")).to_be_visible()
        page.keyboard.type("open-sesame\n")
        assert len(column(shown_report(page), "Unit")) == 640

    expect(page.get_by_role("heading", name="Your report")).to_be_focused()
    line = page.locator("#curl").text_content()
    assert f"{service.url}/rates/v1/estimates" in line
    assert "Bearer $SHRINKAGE_API_KEY" in line
    assert "open-sesame" not in page.content()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert all(url.startswith((f"{service.url}/rates/", "blob:", "data:")) for url in urls)
