"""The manual's examples that need PyTorch. tests/docs runs the others."""

import pytest

from docs.pages import PAGES, name_of, run_examples

WITH_TORCH = [page for page in PAGES if "<!-- needs: torch -->" in page.read_text()]


@pytest.mark.parametrize("page", WITH_TORCH, ids=name_of)
def test_examples(page, tmp_path):
    run_examples(page, tmp_path, having="torch")
