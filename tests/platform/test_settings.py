import pytest

from kyc_shared.errors import Invalid
from kyc_shared.platform import open_platform
from kyc_shared.policy import SHIPPED, read_policy
from kyc_shared.settings import Settings


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"environment": "live", "sandbox_providers": False}, "This is a sandbox database"),
        ({"hash_key": "x" * 32}, "KYC_HASH_KEY is not the one"),
        ({"master_key": "x" * 32}, "neither KYC_MASTER_KEY nor"),
    ],
)
async def test_another_installs_settings_are_refused(stack, changes, message):
    with pytest.raises(Invalid, match=message):
        async with open_platform(Settings(**dict(stack.settings) | changes), "test"):
            pass


def test_sandbox_providers_cannot_run_live(stack):
    with pytest.raises(ValueError, match="needs KYC_ENVIRONMENT=sandbox"):
        Settings(**dict(stack.settings) | {"environment": "live"})


def test_only_the_local_policy_accepts_still_photos():
    policies = [read_policy(path.stem) for path in SHIPPED.glob("*.toml")]
    assert [policy.name for policy in policies if policy.identity.accept_still_photos] == ["local"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[identity]\nminimum_agee = 21", "identity.minimum_agee: Extra inputs"),
        ("[retention]\ndocument_years = 1", "statutory_years <= document_years"),
        ("[identity\n", "line 1"),
    ],
)
def test_a_faulty_policy_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "ours.toml").write_text(text)
    with pytest.raises(Invalid, match=message):
        read_policy(tmp_path / "ours.toml")
