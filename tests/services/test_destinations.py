"""Names are resolved by a stub and requests go to a stub, so no connection is ever attempted."""

from ipaddress import ip_address

import httpx
import pytest

from memory.services.webhooks import destinations
from quoth.types.errors import InvalidInput

URL = "https://hooks.example:8443/in?token=1"
PUBLIC, OTHER_PUBLIC = "93.184.215.14", "2606:2800:21f::1"


class Network:
    def __init__(self):
        self.addresses, self.down, self.sent = [PUBLIC], set(), []

    def resolve(self, host):
        if not self.addresses:
            raise OSError
        return [ip_address(address) for address in self.addresses]

    def answer(self, request):
        self.sent.append(request)
        if request.url.host in self.down:
            raise httpx.ConnectError("down")
        return httpx.Response(204)


@pytest.fixture(autouse=True)
def network(monkeypatch):
    stub = Network()
    monkeypatch.setattr(destinations, "resolve", stub.resolve)
    monkeypatch.setattr(destinations, "transport", lambda: httpx.MockTransport(stub.answer))
    return stub


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1 192.0.0.200
    224.0.0.1 255.255.255.255 ::1 :: fe80::1 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::10.0.0.1 2002:a00:1::""".split(),
)
def test_one_private_address_among_a_names_is_refused(network, address):
    network.addresses = [PUBLIC, address]
    with pytest.raises(InvalidInput, match="QUOTH_WEBHOOK_NETWORKS"):
        destinations.check(URL)
    with pytest.raises(destinations.Undeliverable, match="private"):
        destinations.post(URL, {}, b"{}")
    assert network.sent == []


def test_it_connects_to_the_address_that_it_checked_under_the_hosts_name(network):
    assert destinations.post(URL, {}, b"{}") == 204
    (sent,) = network.sent
    assert sent.url == f"https://{PUBLIC}:8443/in?token=1"
    assert sent.headers["Host"] == "hooks.example:8443"
    assert sent.extensions["sni_hostname"] == "hooks.example"


def test_the_next_address_is_tried_when_one_is_down(network):
    network.addresses, network.down = [PUBLIC, OTHER_PUBLIC], {PUBLIC}
    assert destinations.post(URL, {}, b"{}") == 204
    network.down.add(OTHER_PUBLIC)
    with pytest.raises(destinations.Undeliverable, match="connection failed"):
        destinations.post(URL, {}, b"{}")


def test_the_operator_allows_one_network_and_no_other(network, settings):
    settings.QUOTH_WEBHOOK_NETWORKS = ["10.1.0.0/16"]
    network.addresses = ["10.1.2.3"]
    assert destinations.post(URL, {}, b"{}") == 204
    network.addresses = ["10.2.0.1"]
    with pytest.raises(destinations.Undeliverable, match="private"):
        destinations.post(URL, {}, b"{}")
    settings.QUOTH_WEBHOOK_NETWORKS = ["office"]
    with pytest.raises(destinations.Undeliverable, match="must list networks"):
        destinations.post(URL, {}, b"{}")


@pytest.mark.parametrize(
    "url",
    [
        *"hooks.example ftp://hooks.example https:// https://hooks.example:99999 http://[g]".split(),
        *("https://me:secret@hooks.example", "https://hooks .example", "https://xn--/"),
    ],
)
def test_an_unusable_address_names_its_field(url):
    with pytest.raises(InvalidInput) as refusal:
        destinations.check(url)
    assert refusal.value.field == "url"


def test_an_unknown_name_is_said_to_be_so(network):
    network.addresses = []
    with pytest.raises(InvalidInput, match="not found"):
        destinations.check(URL)
