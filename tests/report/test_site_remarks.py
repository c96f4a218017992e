"""What the report puts first."""

import numpy as np

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing
from report.driven import reported


def test_the_largest_change_and_a_baseline_that_wins_are_in_plain_sight(visit, tmp_path):
    slight = ("collided", "at_fault_collision", "not_at_fault_collision", "vru_collision", "wrong_way")

    def driven(offroad, others):
        left = passing(offroad, 60)
        headway = np.where(left, 9.0, 1.5)
        rates = dict.fromkeys(slight, passing(others, 60))
        return [episodes(success=~left, offroad=left, min_headway=headway, **rates)]

    policies = {baseline("idm"): driven(0, 0), checkpoint(1): driven(0, 0), checkpoint(2): driven(50, 12)}
    make_results(tmp_path, policies)
    page = visit(reported(tmp_path))
    shown = page.locator("#moved button").all_text_contents()
    assert shown[0].startswith("Off") and shown[-1] == "2 more"
    assert "Also better" not in page.text_content("#moved")
    assert "The baseline idm beats run/model_000002: success 1.00 against 0.17" in page.text_content(
        "#headline"
    )
