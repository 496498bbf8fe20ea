"""nginx with the configuration in deploy/, changed only where that says to."""

import subprocess

from tests.cluster.services import Service, program
from tests.processes import ROOT

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx(Service):
    def __init__(self, folder, servers):
        super().__init__(folder)
        self.url = f"https://localhost:{self.port}"
        certificate = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout privkey.pem -out fullchain.pem"
        )
        subprocess.run(
            [program("openssl"), *certificate.split()], cwd=folder, check=True, capture_output=True
        )
        site = (
            (ROOT / "deploy/nginx.conf")
            .read_text()
            .replace(
                "server 127.0.0.1:54367;",
                "".join(f"server {url.removeprefix('http://')};" for url in servers),
            )
            .replace("listen 443", f"listen 127.0.0.1:{self.port}")
            .replace("/etc/ssl/cocreate", str(folder))
        )
        paths = "".join(f"{name}_temp_path {name};" for name in TEMPORARY)
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
        )

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
