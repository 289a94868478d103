from detector_table import PAGE, current_page
from oddlens.detectors import registry


def test_the_table_of_detectors_is_current():
    page = PAGE.read_text(encoding="utf-8")
    assert page == current_page(), "Run python tests/detector_table.py"
    assert all(f"| `{key}` |" in page for key in registry())
