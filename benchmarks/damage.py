"""Small sound uploads, and seeded damage to them."""

import io
import re
import zipfile

import xlsxwriter

_ROWS = [["id", "successes", "trials", "mode", "mark"]] + [
    [f"Génie {index}", index, 12, "evening" if index % 3 else "day", 50.5 + index**2] for index in range(9)
]
_SPLICES = b'|"|,|;|\t|\r|\n|\x00|\xff|-1|1e999|NaN|%|=|<|&#0;|0|4294967295|99999999999999999999|ZZZ9'.split(
    b"|"
)


def sound_files():
    workbook_bytes = io.BytesIO()
    with xlsxwriter.Workbook(workbook_bytes, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(_ROWS):
            sheet.write_row(index, 0, row)
    texts = ["".join(mark.join(map(str, row)) + "\r\n" for row in _ROWS).encode() for mark in ",\t"]
    return {"a.csv": texts[0], "a.tsv": texts[1], "a.xlsx": workbook_bytes.getvalue()}


def damaged(content, draw):
    """Most damage to a zip goes inside one of its parts, or its checksums would catch it all."""
    if not content.startswith(b"PK") or draw.random() < 0.2:
        return _spliced(content, draw)
    repacked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(repacked, "w") as target:
        parts = source.namelist()
        victim = draw.choice(
            [part for part in parts if re.search("sheet|workbook|Strings|styles|content", part)]
        )
        for part in parts:
            target.writestr(part, _spliced(source.read(part), draw) if part == victim else source.read(part))
    return repacked.getvalue()


def _spliced(content, draw):
    content = bytearray(content)
    for _ in range(draw.randint(1, 3)):
        anywhere = draw.randrange(len(content) + 1)
        numbers = [number.span() for number in re.finditer(rb"\d+", content)] or [(0, 0)]
        cut = anywhere + draw.choice([0, 1, 20, len(content)])
        if draw.random() < 0.3:
            content[anywhere : anywhere + 1] = draw.randbytes(1)
        else:
            content[slice(*draw.choice([(anywhere, cut), draw.choice(numbers)]))] = draw.choice(_SPLICES)
    return bytes(content)
