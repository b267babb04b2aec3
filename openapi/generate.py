"""Writes openapi.json from the code. Run it with `make openapi`."""

import json
from pathlib import Path

from shrinkage.web.app import create_app

spec = json.dumps(create_app().openapi(), indent=2, ensure_ascii=False)
Path(__file__).with_name("openapi.json").write_text(spec + "\n", encoding="utf-8")
