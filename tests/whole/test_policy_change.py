"""A compliance team changes the policy."""

import pytest


def test_a_change_is_backtested_and_needs_a_second_person(story, tmp_path):
    stack, path = story.stack, tmp_path / "lenient.toml"
    (before,) = stack.kyc("policy", "show")
    path.write_text(stack.run("policy", "show").stdout)
    assert stack.kyc("policy", "backtest", path)[0]["different"] == []

    path.write_text("[identity]\nprovider = 'onfdo'")
    assert "no provider 'onfdo'" in stack.run("policy", "backtest", path).stderr

    path.write_text("[address]\nmax_age_days = 3650\n[identity]\naccept_still_photos = false")
    ann, ann_again = stack.key("admin", "ann"), stack.key("senior", "ann")
    (proposed,) = stack.kyc("policy", "propose", path, "--key", ann)
    assert proposed["changes"].keys() == {"address.max_age_days", "identity.accept_still_photos"}
    differences = {each["id"]: each["checks"] for each in proposed["different"]}
    assert differences[story.ids["clean"]] == {"identity": "pass -> inconclusive"}
    assert differences[story.ids["old-bill"]]["address"].endswith("-> pass")

    for key, message in ((ann_again, "second person"), (stack.key("analyst"), "admin or senior")):
        refused = stack.run("policy", "approve", proposed["version"], "--key", key)
        assert (refused.returncode, message in refused.stderr) == (1, True)
    assert stack.kyc("policy", "show")[0]["version"] == before["version"]

    stack.kyc("policy", "approve", proposed["version"], "--key", stack.key("senior", "sam"))
    assert stack.kyc("policy", "show")[0]["version"] == proposed["version"]
    assert stack.kyc("policy", "show", before["version"]) == [before]
    with pytest.raises(Exception, match="append-only"):
        stack.sql("UPDATE policy_versions SET body = '{}'")
