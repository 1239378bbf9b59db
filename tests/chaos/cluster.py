"""Two workers of each service on one local stack, and the faults that befall them all."""

import shutil
import signal
import sys
import threading
import time
from contextlib import contextmanager, suppress

import httpx
import psutil

from kyc_cli import services
from kyc_cli.stack import ports
from kyc_cli.stack.children import Child, Children
from tests.support.stack import KYC, eventually

# The stack runs one plain worker of each of these. The bridge stands in for its sandbox bank.
SERVICES = tuple(name for name in services.SERVICES if name not in ("accounts", "sandbox-bank"))
TARGETS = (*SERVICES, "accounts", "kafka", "postgres")
MAX_FREEZE_S = 14  # longer than a Kafka session, a lease and a lock timeout


class Cluster:
    def __init__(self, stack, folder, seed, passes):
        self.stack, self.folder = stack, folder
        self.urls = {name: [stack.info[f"{name}_url"]] for name in ("intake", "review", "briefing")}
        self._children, self._metrics_ports = Children(folder / "logs"), []
        self._stopping = threading.Event()
        self._frozen_until = {}
        self._add("accounts", [*KYC, "serve", "accounts"])
        for name in (*SERVICES, "accounts"):
            arguments = map(str, (folder, name, seed, passes))
            self._add(
                f"faulty-{name}", [sys.executable, "-m", "tests.chaos.faulty_worker", *arguments]
            )
        self._keeper = threading.Thread(target=self._keep)

    def __enter__(self):
        self._keeper.start()
        try:
            self.await_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self._stopping.set()
        self._keeper.join()
        for process in self._frozen_until:
            _send(process, signal.SIGCONT)
        self._children.close()

    def await_ready(self):
        own = (f"http://127.0.0.1:{port}" for port in self._metrics_ports)
        for url in (*own, *self.stack.info["metrics_urls"].values()):
            eventually(lambda url=url: _is_ready(url), 240, 0.3)

    def _add(self, name, command):
        port, metrics_port = ports.free_ports(2)
        env = self.stack.env | {"KYC_METRICS_PORT": str(metrics_port)}
        if (service := name.removeprefix("faulty-")) in self.urls:
            env[f"KYC_{service.upper()}_PORT"] = str(port)
            self.urls[service].append(f"http://127.0.0.1:{port}")
        self._metrics_ports.append(metrics_port)
        self._children.start(Child(name, command, env))

    def _keep(self):
        """Restart what died and thaw what froze, whoever froze it."""
        while not self._stopping.wait(0.2):
            self._children.restart_dead()
            for pid in self._children.pids().values():
                with suppress(psutil.NoSuchProcess):
                    if (process := psutil.Process(pid)).status() == psutil.STATUS_STOPPED:
                        self._frozen_until.setdefault(process, time.monotonic() + MAX_FREEZE_S)
            for process, until in list(self._frozen_until.items()):
                if until < time.monotonic():
                    _send(process, signal.SIGCONT)
                    del self._frozen_until[process]

    @contextmanager
    def storm(self):
        (self.folder / "storm").touch()
        try:
            yield
        finally:
            (self.folder / "storm").unlink()

    def faults(self):
        return (self.folder / "faults").read_text().splitlines()

    def strike(self, target, fault, rng):
        pid = (self._children.pids() | self.stack.info["pids"])[target]
        until = time.monotonic() + rng.uniform(1, MAX_FREEZE_S)
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(pid)
            for process in (root, *root.children(recursive=True)):
                _send(process, signal.SIGKILL if fault == "killed" else signal.SIGSTOP)
                self._frozen_until[process] = until
        with (self.folder / "faults").open("a") as file:
            print(target, fault, file=file)

    def lose_kafkas_data(self, rng):
        supervisor = self.stack.process
        supervisor.send_signal(signal.SIGSTOP)
        try:
            self.strike("kafka", "killed", rng)
            time.sleep(1)
            for path in (self.stack.data / "kafka" / "data").glob("*-[0-9]"):
                shutil.rmtree(path)
        finally:
            supervisor.send_signal(signal.SIGCONT)


def _send(process, number):
    with suppress(psutil.NoSuchProcess):
        process.send_signal(number)


def _is_ready(address):
    with suppress(httpx.TransportError):
        url = httpx.URL(address).join("/readyz")
        return not httpx.get(url, trust_env=False, verify=False).json()["waiting_for"]
