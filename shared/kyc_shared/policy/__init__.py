"""The versioned policy: every threshold and rule that a compliance team owns."""

import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError

from kyc_shared.errors import Invalid
from kyc_shared.ids import digest
from kyc_shared.policy.address import AddressPolicy
from kyc_shared.policy.identity import IdentityPolicy
from kyc_shared.policy.monitoring import MonitoringPolicy
from kyc_shared.policy.onboarding import OnboardingPolicy
from kyc_shared.policy.retention import RetentionPolicy
from kyc_shared.policy.review import ReviewPolicy
from kyc_shared.policy.sanctions import SanctionsPolicy
from kyc_shared.policy.section import Section

SHIPPED = Path(__file__).parent / "shipped"


class Policy(Section):
    name: str = Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")
    onboarding: OnboardingPolicy
    identity: IdentityPolicy
    address: AddressPolicy
    sanctions: SanctionsPolicy
    review: ReviewPolicy
    monitoring: MonitoringPolicy
    retention: RetentionPolicy
    # A stored policy keeps its version, even when a later release gives it new defaults.
    stored_as: str | None = Field(default=None, exclude=True)

    @cached_property
    def version(self) -> str:
        return self.stored_as or f"{self.name}@{digest(self.model_dump(mode='json'))[:12]}"

    @classmethod
    def over_default(cls, changes: dict[str, Any]) -> Self:
        default = tomllib.loads((SHIPPED / "default.toml").read_text(encoding="utf-8"))
        return cls.model_validate(_overlay(default, changes))


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Sections merge; a key's value, even a table or a list, is replaced whole."""
    return base | {
        name: base[name] | section
        if isinstance(section, dict) and isinstance(base.get(name), dict)
        else section
        for name, section in changes.items()
    }


def differences(old: Policy, new: Policy) -> dict[str, tuple[Any, Any]]:
    """The old and new value of each key that differs."""
    before, after = (each.model_dump(mode="json", exclude={"name"}) for each in (old, new))
    return {
        f"{section}.{key}": (before[section][key], value)
        for section, values in after.items()
        for key, value in values.items()
        if before[section][key] != value
    }


def read_policy(source: str | Path = "default", base: Policy | None = None) -> Policy:
    """Read a shipped policy by name, or a TOML file, as changes to `base` or to the default."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.toml")}
    path = shipped.get(str(source), Path(source))
    try:
        changes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        name = changes.get("name", re.sub(r"[^\w.-]", "-", path.stem, flags=re.ASCII)[:64])
        changes = _overlay(base.model_dump(mode="json") if base else {}, changes)
        return Policy.over_default(changes | {"name": name, "stored_as": None})
    except FileNotFoundError:
        raise Invalid(f"{source}: not a file, nor one of {', '.join(sorted(shipped))}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise Invalid(f"{source}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (OSError, ValueError) as error:
        raise Invalid(f"{source}: {error}") from None
