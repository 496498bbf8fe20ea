"""An OpenID Connect provider on loopback, which signs in whoever `claims` names."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT, SECRET = "cocreate", "the client's secret+1"


class IdentityProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.claims = {"sub": "1", "preferred_username": "kim", "email": "kim@example.org"}
        self.audience = CLIENT
        # What it lists, how this client has to authenticate, and how it reads the secret in a Basic header.
        self.listed, self.method, self.unquote = {}, "client_secret_post", unquote_plus
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/authorize":
            asked = provider.asked = dict(parse_qsl(address.query))
            back = f"{asked['redirect_uri']}?{urlencode({'code': 'granted', 'state': asked['state']})}"
            self.answer(302, {}, Location=back)
        elif address.path == "/userinfo":
            self.answer(200 if self.headers["Authorization"] == "Bearer access" else 401, provider.claims)
        else:
            paths = {"authorization_endpoint": "authorize", "token_endpoint": "token"}
            paths |= {"userinfo_endpoint": "userinfo", "jwks_uri": "keys"}
            addresses = {name: f"{provider.url}/{path}" for name, path in paths.items()}
            self.answer(200, {"issuer": provider.url, **addresses, **provider.listed})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        method, client = "client_secret_post", [form.get("client_id"), form.get("client_secret")]
        if header := self.headers["Authorization"]:
            pair = base64.b64decode(header.removeprefix("Basic ")).decode().split(":")
            method, client = "client_secret_basic", [*map(provider.unquote, pair)]
        if (method, client) != (provider.method, [CLIENT, SECRET]):
            return self.answer(401, {"error": "invalid_client"})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        expected = ("granted", provider.asked["code_challenge"])
        if (form["code"], proof.decode().rstrip("=")) != expected:
            return self.answer(400, {"error": "invalid_grant"})
        claims = {"iss": provider.url, "aud": provider.audience, "exp": time.time() + 60, **provider.claims}
        token = jwt.encode(claims, provider.key, "ES256")
        return self.answer(200, {"access_token": "access", "token_type": "Bearer", "id_token": token})

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass
