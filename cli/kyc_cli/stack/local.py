"""Brings the whole local stack up, keeps it up, and takes it down."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import httpx

from kyc_cli import backups, install
from kyc_cli.connected import with_platform
from kyc_cli.services import LOCAL
from kyc_cli.stack import folder, kafka, ports, postgres
from kyc_cli.stack.children import Child, Children
from kyc_shared.errors import Invalid, Unavailable
from kyc_shared.face_models import ensure_face_models
from kyc_shared.platform import Platform
from kyc_shared.policy import Policy, read_policy
from kyc_shared.settings import STACK_SETTINGS, Settings

DEFAULT_PORT = 8400
START_TIMEOUT_S = 180
WEB_SERVICES = ("intake", "review", "briefing")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class StackOptions:
    port: int = DEFAULT_PORT
    sandbox: bool = False
    lists: tuple[Path, ...] = ()
    policy: Policy | None = None  # otherwise the one in force stays, or a new stack gets `local`
    services: tuple[str, ...] = LOCAL
    restore: Path | None = None


class LocalStack:
    """Inside its `with` block the stack is ready. A stop signal ends the block, and the program."""

    settings: Settings

    def __init__(self, data: Path, options: StackOptions) -> None:
        self.data, self.options = data, options
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        for number in STOP_SIGNALS:
            signal.signal(number, _leave)
        os.umask(0o077)
        with ExitStack() as cleanup:
            cleanup.enter_context(folder.lock(self.data))
            (self.data / "stack.json").unlink(missing_ok=True)
            self._children = Children(self.data / "logs")
            cleanup.callback(self._stop)
            self._start()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def urls(self) -> dict[str, str]:
        return {f"{name}_url": getattr(self.settings, f"{name}_url") for name in WEB_SERVICES}

    def welcome(self) -> str:
        lines = [
            "kycflow is ready. It opens sandbox accounts only. Ctrl-C stops it.",
            f"  Intake API   {self.settings.intake_url}",
            f"  Console      {self.settings.review_url}  (`kyc login` prints a sign-in link)",
            f"  Data, logs   {self.data}",
            f"  Policy       {self._policy.version}",
        ]
        if self.options.sandbox:
            lines.append("Sandbox providers are on: no document is read and no list is screened.")
        elif self._policy.identity.accept_still_photos:
            lines.append(
                "This policy accepts still photos, which do not prove that a live person holds a "
                "genuine document."
            )
        if not self.options.sandbox and not with_platform(_has_a_list, self.settings):
            lines.append("No list is loaded, so applications wait. Run `kyc lists import PATH`.")
        return "\n".join(lines)

    def supervise(self, until: Callable[[], bool] = lambda: False) -> None:
        """Restart whatever dies, until `until` is true."""
        while not until():
            if restarted := self._children.restart_dead():
                self._describe()
                print(f"Restarted {', '.join(restarted)}.", file=sys.stderr)
            time.sleep(0.2)

    def command(self, *arguments: object) -> str:
        """Run a `kyc` command against this stack, and return its output."""
        command = [sys.executable, "-m", "kyc_cli", *map(str, arguments)]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True)
        if done.returncode:
            raise Invalid(done.stderr.strip().removeprefix("kyc: "))
        return done.stdout

    def _start(self) -> None:
        options, children = self.options, self._children
        database_port, broker_port, controller_port, *free = ports.free_ports(6 + len(LOCAL))
        web = [options.port + n for n in range(3)] if options.port else free[:3]
        self._metrics_ports = dict(zip(options.services, free[3:], strict=False))
        secrets = folder.secrets_of(self.data)
        password = secrets.pop("database_password")
        self._configure(
            {
                **secrets,
                "database_url": postgres.url(database_port, password),
                "kafka_bootstrap": f"127.0.0.1:{broker_port}",
            },
            dict(zip(WEB_SERVICES, ports.require_free(web), strict=True)),
        )
        if options.restore:
            backups.check(self.settings, options.restore)
        if not options.sandbox and "identity" in options.services:
            _fetch_face_models()
        print("Starting Kafka and Postgres...", file=sys.stderr)
        children.start(kafka.prepare(self.data / "kafka", broker_port, controller_port))
        children.start(postgres.prepare(self.data / "postgres", database_port, password))
        self._await("postgres", partial(postgres.is_ready, database_port))
        if options.restore:
            restored = backups.restore(self.settings, options.restore, postgres.programs())
            print(f"Restored {options.restore}: {json.dumps(restored)}", file=sys.stderr)
        self._policy = install.prepare_database(
            self.settings,
            options.policy or read_policy("local"),
            replace_policy=options.policy is not None,
        )
        self._await("kafka", lambda: ports.is_listening(broker_port))
        install.prepare_topics(self.settings)
        for path in options.lists:
            print(self.command("lists", "import", path).rstrip(), file=sys.stderr)
        print("Starting the services...", file=sys.stderr)
        for name, port in self._metrics_ports.items():
            command = [sys.executable, "-m", "kyc_cli", "serve", name]
            children.start(Child(name, command, {**self._env, "KYC_METRICS_PORT": str(port)}))
        with httpx.Client(trust_env=False) as client:
            for name, port in self._metrics_ports.items():
                self._await(name, partial(_is_ready, client, port))
        self._describe()

    def _configure(self, own: dict[str, Any], web_ports: dict[str, int]) -> None:
        """Write the settings that services and later commands use. They outrank the shell's."""
        own |= {
            "environment": "sandbox",
            "sandbox_providers": self.options.sandbox,
            "kafka_security_protocol": "PLAINTEXT",
            "kafka_partitions": 2,
            "kafka_replication": 1,
            "object_store_url": (self.data / "objects").as_uri(),
            "host": "127.0.0.1",
            **{f"{name}_port": port for name, port in web_ports.items()},
            **{f"{name}_url": f"http://127.0.0.1:{port}" for name, port in web_ports.items()},
        }
        self.settings = Settings(**own)
        variables = {f"KYC_{name.upper()}": str(value) for name, value in own.items()}
        lines = (f"{name}={value}\n" for name, value in variables.items())
        folder.write_private(self.data / STACK_SETTINGS, "".join(lines))
        self._env = {**os.environ, **variables, "KYC_DATA_DIR": str(self.data)}

    def _await(self, name: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_TIMEOUT_S
        while not ready():
            if not self._children.by_name[name].running or time.monotonic() > deadline:
                log = self._children.log_of(name)
                last = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise Unavailable(f"{name} did not start. The last line of {log} is: {last}")
            time.sleep(0.1)

    def _describe(self) -> None:
        metrics = {n: f"http://127.0.0.1:{port}/metrics" for n, port in self._metrics_ports.items()}
        description = {
            **self.urls(),
            "database_url": self.settings.database_url.get_secret_value(),
            "kafka_bootstrap": self.settings.kafka_bootstrap,
            "metrics_urls": metrics,
            "pids": self._children.pids(),
        }
        folder.write_private(self.data / "stack.json", json.dumps(description, indent=2))

    def _stop(self) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        (self.data / "stack.json").unlink(missing_ok=True)
        self._children.stop(self.options.services, 20)
        self._children.close()


def _fetch_face_models() -> None:
    try:
        ensure_face_models()
    except Unavailable as error:
        print(f"{error} Until the face models are there, applications wait.", file=sys.stderr)


async def _has_a_list(platform: Platform) -> bool:
    return bool(await platform.pool.fetchval("SELECT true FROM lists_in_force"))


def _leave(number: int, frame: object) -> None:
    raise SystemExit(0)


def _is_ready(client: httpx.Client, port: int) -> bool:
    try:
        return not client.get(f"http://127.0.0.1:{port}/readyz").json()["waiting_for"]
    except httpx.TransportError:
        return False
