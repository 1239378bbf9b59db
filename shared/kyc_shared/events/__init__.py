"""Every event that the product publishes or accepts.

Events carry IDs, enums, numbers and vault references, and never personal data.
"""

import importlib
import pkgutil

from kyc_shared.events.envelope import EVENT_TYPES, Compact, Event, Payload

# Defining a payload registers its type, so every module here is loaded.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["EVENT_TYPES", "Compact", "Event", "Payload"]
