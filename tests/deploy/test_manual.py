"""The manual names every setting, and its links lead somewhere."""

import importlib
import re

from kyc_shared.remote import RemoteSettings
from tests.support.programs import ROOT

DEFINITION = re.compile(r"^class (\w+)\((?:Kyc|Remote)Settings\)", re.MULTILINE)


def settings_classes():
    for package in (*ROOT.glob("*/kyc_*"), *ROOT.glob("services/*/kyc_*")):
        for path in package.rglob("*.py"):
            module = ".".join(path.relative_to(package.parent).with_suffix("").parts)
            for name in DEFINITION.findall(path.read_text()):
                yield getattr(importlib.import_module(module.removesuffix(".__init__")), name)


def test_every_setting_is_in_the_manual():
    names = set()
    for settings in settings_classes():
        shared = RemoteSettings.model_fields if issubclass(settings, RemoteSettings) else {}
        prefix = settings.model_config["env_prefix"]
        names |= {
            (name if name in shared else prefix + name).upper() for name in settings.model_fields
        }
    page = "".join(each.read_text() for each in ROOT.glob("docs/*.md"))
    assert {"KYC_MASTER_KEY", "KYC_ONFIDO_POLL_S", "TIMEOUT_S"} <= names
    assert sorted(name for name in names if f"`{name}`" not in page) == []


def test_every_relative_link_names_a_file():
    links = [
        page.parent / target
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
    ]
    assert links and [link for link in links if not link.exists()] == []
