"""Settings, read from `KYC_*` variables, mounted secret files or the local stack's data folder."""

import os
from pathlib import Path
from typing import Literal, Self

import platformdirs
from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from kyc_shared.errors import Invalid

Environment = Literal["live", "sandbox"]
STACK_SETTINGS = "stack.env"


def data_dir() -> Path:
    """Where the local stack keeps everything."""
    return Path(os.environ.get("KYC_DATA_DIR") or platformdirs.user_data_dir("kycflow")).absolute()


def cache_dir() -> Path:
    """Where downloads go; all stacks share it."""
    return platformdirs.user_cache_path("kycflow")


class KycSettings(BaseSettings):
    """The base of the platform's settings, and of those that only one service needs."""

    model_config = SettingsConfigDict(env_prefix="KYC_", extra="ignore", hide_input_in_errors=True)

    @classmethod
    def load(cls) -> Self:
        """Read the settings. The local stack's apply only when no database is named otherwise."""
        secrets_dir = os.environ.get("KYC_SECRETS_DIR")
        outside = secrets_dir or "KYC_DATABASE_URL" in os.environ
        stack_file = None if outside else data_dir() / STACK_SETTINGS
        try:
            return cls(_env_file=stack_file, _secrets_dir=secrets_dir)
        except ValidationError as error:
            missing = any(fault["type"] == "missing" for fault in error.errors())
            if missing and stack_file and not stack_file.exists():
                raise Invalid(
                    f"No stack in {stack_file.parent}: run `kyc up`, or set KYC_DATA_DIR to its "
                    "folder, or set KYC_DATABASE_URL and the other settings of a real install."
                ) from None
            prefix = cls.model_config["env_prefix"]
            faults = (
                ": ".join([*(f"{prefix}{name}".upper() for name in fault["loc"][:1]), fault["msg"]])
                for fault in error.errors()
            )
            raise Invalid("; ".join(faults)) from None


class Settings(KycSettings):
    environment: Environment = "live"
    sandbox_providers: bool = False

    database_url: SecretStr
    database_pool_size: int = Field(default=8, ge=4)

    kafka_bootstrap: str
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "SSL"
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_partitions: int = Field(default=12, ge=1)
    kafka_replication: int = -1  # the broker's default
    event_retention_days: int = Field(default=7, ge=1)

    object_store_url: str
    object_store_access_key: SecretStr | None = None
    object_store_secret_key: SecretStr | None = None

    master_key: SecretStr = Field(min_length=32)
    previous_master_keys: SecretStr = SecretStr("")  # separated by commas
    hash_key: SecretStr = Field(min_length=32)
    signing_key: SecretStr = Field(min_length=32)

    host: str = "127.0.0.1"
    intake_port: int = 8400
    review_port: int = 8401
    briefing_port: int = 8402
    metrics_port: int = 9400
    # The addresses at which people's browsers reach the services.
    intake_url: str = "http://127.0.0.1:8400"
    review_url: str = "http://127.0.0.1:8401"
    briefing_url: str = "http://127.0.0.1:8402"

    @model_validator(mode="after")
    def _sandbox_is_never_live(self) -> Self:
        if self.sandbox_providers and self.environment == "live":
            raise ValueError("KYC_SANDBOX_PROVIDERS needs KYC_ENVIRONMENT=sandbox")
        return self
