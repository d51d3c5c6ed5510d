"""A real nginx on loopback, with the example configuration and a certificate of its own."""

import ssl
import subprocess
from pathlib import Path

import httpx

from tests.support import outside
from tests.support.server import eventually, free_port

EXAMPLE = Path(__file__).parents[2] / "docker" / "nginx.conf"
HOST = "quoth.example.com"


class Nginx:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.public_url = f"https://{HOST}:{self.port}"

    def start(self, upstream):
        folder, example = self.folder, EXAMPLE.read_text()
        request = f"req -x509 -nodes -newkey ed25519 -subj /CN={HOST} -keyout key.pem"
        request += f" -addext subjectAltName=DNS:{HOST} -out certificate.pem"
        openssl = [outside.program("openssl"), *request.split()]
        subprocess.run(openssl, cwd=folder, check=True, capture_output=True)
        for given, here in {
            "127.0.0.1:8787": upstream.removeprefix("http://"),
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "listen 80": f"listen 127.0.0.1:{free_port()}",
            "/etc/ssl/quoth": str(folder),
            "/var/log/nginx": str(folder),
        }.items():
            assert given in example
            example = example.replace(given, here)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}}"
            f"http {{ access_log off; {scratch}\n{example} }}"
        )
        nginx = outside.program("nginx", "/usr/sbin/nginx")
        self.process = subprocess.Popen([nginx, "-e", "stderr", "-c", folder / "nginx.conf"])
        eventually(lambda: (folder / "pid").exists() or self.process.poll())
        assert self.process.poll() is None
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(timeout=60)

    def client(self, **headers):
        """It connects to loopback, and checks the certificate against the public name."""
        return httpx.Client(
            base_url=f"https://127.0.0.1:{self.port}",
            headers={"Host": f"{HOST}:{self.port}", **headers},
            verify=ssl.create_default_context(cafile=self.folder / "certificate.pem"),
            event_hooks={"request": [lambda sent: sent.extensions.update(sni_hostname=HOST)]},
            timeout=60,
            trust_env=False,
        )
