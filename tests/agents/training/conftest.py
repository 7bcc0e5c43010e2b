import pytest


@pytest.fixture(autouse=True)
def quick_reports(request, monkeypatch, tmp_path):
    """Most of a tiny run's time would go to its curve and its final table. Tests marked slow keep the real ones."""
    from cardgym.agents.training import logger, seeds

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logger, "SECONDS_BETWEEN_POINTS", (600, 600))  # on a busy machine too, only first and last
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(logger, "draw_curves", lambda *_: b"")
        monkeypatch.setattr(logger, "CURVE_DEALS", 50)
        monkeypatch.setattr(seeds, "FINAL_DEALS", 200)
