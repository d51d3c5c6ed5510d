"""A small OpenID Connect provider on loopback: discovery, the code flow with PKCE, and userinfo."""

import json
import secrets
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, CLIENT_SECRET = "quoth", "a secret"


class Provider(ThreadingHTTPServer):
    """Whoever `person` describes is signed in to it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Endpoints)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.person, self.codes, self.tokens = {}, {}, {}


class Endpoints(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/.well-known/openid-configuration":
            names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
            routes = {name: f"{provider.issuer}/{name}" for name in names}
            self.answer(200, routes | {"issuer": provider.issuer})
        elif url.path == "/jwks_uri":
            public = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
            self.answer(200, {"keys": [public | {"kid": "1", "alg": "RS256"}]})
        elif url.path == "/authorization_endpoint":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.codes[code] = (asked["code_challenge"], asked["redirect_uri"])
            back = urlencode({"code": code, "state": asked["state"]})
            self.answer(302, {}, Location=f"{asked['redirect_uri']}?{back}")
        elif url.path == "/userinfo_endpoint":
            self.answer(200, provider.tokens[self.headers["Authorization"].removeprefix("Bearer ")])
        else:
            self.answer(404, {})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (form["client_id"], form["client_secret"]) != (CLIENT_ID, CLIENT_SECRET):
            return self.answer(401, {"error": "invalid_client"})
        if provider.codes.pop(form["code"], None) != (proof.decode(), form["redirect_uri"]):
            return self.answer(400, {"error": "invalid_grant"})
        provider.tokens[token := secrets.token_hex()] = provider.person
        claims = {"iss": provider.issuer, "aud": CLIENT_ID, "exp": int(time.time()) + 300}
        signed = jwt.encode(provider.person | claims, provider.key, "RS256", {"kid": "1"})
        return self.answer(200, {"access_token": token, "token_type": "Bearer", "id_token": signed})

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
