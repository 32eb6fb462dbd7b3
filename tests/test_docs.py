import re
import runpy
import tomllib
from pathlib import Path

import pytest

from mtm.config import Config, flatten, resolve_config
from mtm.runs.schemas import TABLES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_the_configuration_page_is_current():
    expected = runpy.run_path(str(ROOT / "scripts" / "document_settings.py"))["page"]()
    assert read("docs/configuration.md") == expected, "run scripts/document_settings.py"


def test_the_example_configuration_is_valid():
    [example] = re.findall(r"```toml\n(.*?)```", read("docs/configuration.md"), re.DOTALL)
    assert resolve_config(tomllib.loads(example)).topics == 50


@pytest.mark.parametrize("table", TABLES)
def test_every_output_column_is_documented(table):
    section = read("docs/outputs.md").partition(f"\n## {table}/\n")[2].partition("\n## ")[0]
    assert [name for name in TABLES[table].names if f"`{name}`" not in section] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages_name_real_files_and_settings(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"`[^`]*`", "", read(page)))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    keys = dict(flatten(Config().model_dump()))
    sections = "|".join({key.partition(".")[0] for key in keys if "." in key})
    named = re.findall(rf"(?:`|--set )((?:{sections})\.[a-z_]+)", read(page))
    assert [key for key in named if key not in keys and not key.endswith((".parquet", ".py", ".md", ".html"))] == []
