"""A live install, put together as an operator would: `kyc migrate`, then one `kyc serve` each.

Kafka needs TLS and SCRAM, and every secret is a mounted file. Objects go to S3 or to a folder.
"""

import ipaddress
import json
import secrets
import shutil
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import httpx
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from kyc_cli.stack import kafka, ports, postgres
from kyc_cli.stack.children import Child, Children
from kyc_shared.settings import Settings
from tests.support.programs import ROOT, program
from tests.support.stack import KYC, Stack, eventually

COMPOSE = yaml.safe_load((ROOT / "deploy" / "compose" / "compose.yaml").read_text())["services"]


class Install(Stack):
    """`settings` are more KYC_* variables; those that end in _TOKEN become mounted files."""

    def __init__(self, data, services, settings, *, policy, s3):
        super().__init__(data, services=())
        self._services, self._extra, self._policy, self.uses_s3 = services, settings, policy, s3
        self._secrets = data / "secrets"

    def __enter__(self):
        self._children = Children(self.data / "logs")
        self._probe = httpx.Client(trust_env=False, verify=False)
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        for client in (self._probe, *self._clients.values()):
            client.close()
        self._children.stop(self._services, 20)
        self._children.close()

    @property
    def info(self):
        return {
            "intake_url": self.env["KYC_INTAKE_URL"],
            "review_url": self.env["KYC_REVIEW_URL"],
            "database_url": (self._secrets / "kyc_database_url").read_text().strip(),
            "pids": self._children.pids(),
        }

    @property
    def settings(self):
        named = {name[4:].lower(): value for name, value in self.env.items() if name[:4] == "KYC_"}
        return Settings(_secrets_dir=self._secrets, **named)

    def output(self):
        return "\n".join(self.log(name) for name in self._services)

    def log(self, name):
        return self._children.log_of(name).read_text()

    def kill(self, *names):
        """Kill services outright, and start others in their place."""
        for name in names:
            child = self._children.by_name[name]
            child.stop_signal = signal.SIGKILL
            self._children.stop([name], 5)
            child.stop_signal = signal.SIGTERM
            self._children.start(child)

    def _start(self):
        self._ports = iter(ports.free_ports(20 + len(self._services)))
        self._secrets.mkdir()
        self.env = {name: value for name, value in self.env.items() if name[:4] != "AWS_"}
        self._set(secrets_dir=self._secrets, kafka_partitions=2)
        for name in ("master_key", "hash_key", "signing_key"):
            self._mount(name, secrets.token_hex(32))
        for name, value in self._extra.items():
            if name.endswith("_TOKEN"):
                self._mount(name.removeprefix("KYC_").lower(), value)
            else:
                self.env[name] = value
        for name in ("intake", "review"):
            port = next(self._ports)
            self._set(**{f"{name}_port": port, f"{name}_url": f"http://127.0.0.1:{port}"})
        waits = {"kafka": self._kafka(), "postgres": self._postgres()}
        self._set(object_store_url=(self.data / "objects").as_uri())
        if self.uses_s3:
            waits["s3"] = self._s3()
        self._await(waits)
        policy = self.data / "first.toml"
        policy.write_text(self._policy)
        self.kyc(*COMPOSE["migrate"]["command"], "--policy", policy)
        self._await({name: self._serve(name) for name in self._services})

    def _set(self, **settings):
        self.env |= {f"KYC_{name.upper()}": str(value) for name, value in settings.items()}

    def _mount(self, name, value):
        (self._secrets / f"kyc_{name}").write_text(f"{value}\n")

    def _await(self, probes):
        for name, probe in probes.items():
            child = self._children.by_name[name]
            eventually(lambda: probe() or not child.running, 200, 0.1)  # noqa: B023
            assert child.running, self.log(name)

    def _answers(self, url):
        try:
            return self._probe.get(url).is_success
        except httpx.TransportError:
            return False

    def _serve(self, name):
        port = next(self._ports)
        env = {**self.env, "KYC_METRICS_PORT": str(port)}
        self._children.start(Child(name, [*KYC, *COMPOSE[name]["command"]], env))
        return lambda: self._answers(f"http://127.0.0.1:{port}/readyz")

    def _postgres(self):
        port, password = next(self._ports), secrets.token_hex(16)
        self._children.start(postgres.prepare(self.data / "postgres", port, password))
        self._mount("database_url", postgres.url(port, password))
        return lambda: postgres.is_ready(port)

    def _kafka(self):
        port, controller, password = next(self._ports), next(self._ports), secrets.token_hex(16)
        certificate, with_key = self_signed(self.data)
        login = "org.apache.kafka.common.security.scram.ScramLoginModule required"
        overrides = {
            "listeners": f"SASL_SSL://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
            "listener.security.protocol.map": "SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "SASL_SSL",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "sasl.mechanism.inter.broker.protocol": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                f'{login} username="kyc" password="{password}";'
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": with_key,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": certificate,
        }
        # The first SCRAM user can only be added by formatting, so that is done here instead.
        storage = self.data / "kafka" / "data"
        storage.mkdir(parents=True)
        (storage / "meta.properties").touch()
        broker = kafka.prepare(storage.parent, port, controller, overrides)
        shutil.rmtree(storage)
        *java, _, properties = broker.command
        user = f"--add-scram=SCRAM-SHA-512=[name=kyc,password={password}]"
        arguments = ["format", "--cluster-id=kycflowTestClusterId0A", "--config", properties, user]
        subprocess.run(
            [*java, "kafka.tools.StorageTool", *arguments], check=True, capture_output=True
        )
        self._children.start(broker)
        self._set(kafka_bootstrap=f"127.0.0.1:{port}", kafka_security_protocol="SASL_SSL")
        self._set(kafka_ca_file=certificate, kafka_username="kyc")
        self._mount("kafka_password", password)
        return lambda: ports.is_listening(port)

    def _s3(self):
        """The Compose file's own command, on free loopback ports."""
        folder, keys = self.data / "s3", [secrets.token_hex(16) for _ in range(2)]
        folder.mkdir()
        credentials = [{"accessKey": keys[0], "secretKey": keys[1]}]
        identity = {"name": "kycflow", "actions": ["Admin"], "credentials": credentials}
        (folder / "identities.json").write_text(json.dumps({"identities": [identity]}))
        here = {
            "-dir": folder,
            "-s3.config": folder / "identities.json",
            "-s3.ip.bind": "127.0.0.1",
        }
        here |= {"-volume.preStopSeconds": 0, "-volume.max": 30, "-master.volumeSizeLimitMB": 16}
        for part in ("master", "volume", "filer", "s3"):
            here |= {f"-{part}.port": next(self._ports), f"-{part}.port.grpc": next(self._ports)}
        here |= {f"-{part}.localSocket": f"{part}.sock" for part in ("filer", "s3")}
        kept = [word for word in COMPOSE["s3"]["command"] if word.partition("=")[0] not in here]
        assert {"-ip=127.0.0.1", "-master.telemetry=false"} <= set(kept)
        command = [program("weed"), *kept, *(f"{name}={value}" for name, value in here.items())]
        in_folder = ["sh", "-c", 'cd "$0" && exec "$@"', str(folder)]
        env = {**self.env, "TMPDIR": str(folder)}
        self._children.start(Child("s3", [*in_folder, *command], env, signal.SIGKILL))
        self.s3_url = f"http://127.0.0.1:{here['-s3.port']}"
        self.env |= {"AWS_ENDPOINT": self.s3_url, "AWS_ALLOW_HTTP": "true"}
        self._set(object_store_url="s3://kycflow")
        self._mount("object_store_access_key", keys[0])
        self._mount("object_store_secret_key", keys[1])
        return lambda: self._answers(f"{self.s3_url}/healthz")


def self_signed(folder):
    """A certificate for 127.0.0.1, and a file that holds it with its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=kycflow test")
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    span = now - timedelta(hours=1), now + timedelta(days=1)
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), *span
    )
    pem = serialization.Encoding.PEM
    public = builder.add_extension(loopback, False).sign(key, hashes.SHA256()).public_bytes(pem)
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "certificate.pem").write_bytes(public)
    (folder / "with-key.pem").write_bytes(private + public)
    return folder / "certificate.pem", folder / "with-key.pem"
