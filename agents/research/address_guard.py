"""Keeps page requests to public addresses, and to those that an admin allows."""

import asyncio
import re
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Self

import httpx
from django.utils.translation import gettext as _

from agents.research.pages import ResearchError, require_web_address

Address = IPv4Address | IPv6Address

# Clash, Surge and similar proxies answer every DNS query from this range.
PLACEHOLDERS = IPv4Network("198.18.0.0/15")
# Python's is_global lets these through in some or all versions.
NOT_PUBLIC = (IPv4Network("192.0.0.0/24"), IPv4Network("224.0.0.0/4"), IPv6Network("2002::/16"))
IPV6_UNICAST = IPv6Network("2000::/3")
IPV4_IN_IPV6 = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))
HOST_NAME = re.compile(r"([\w-]+\.)*[a-z][\w-]*")
CONNECT_SECONDS = 6


@dataclass(frozen=True)
class AllowList:
    names: frozenset[str]
    networks: tuple[IPv4Network | IPv6Network, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError with the first entry that is neither a host name nor a network."""
        names, networks = set(), []
        for entry in re.findall(r"[^\s,，]+", text):
            try:
                networks.append(ip_network(entry, strict=False))
            except ValueError:
                names.add(_host_name(entry))
        return cls(frozenset(names), tuple(networks))

    def covers(self, host: str, address: Address) -> bool:
        return host.rstrip(".") in self.names or any(address in network for network in self.networks)


def _host_name(entry: str) -> str:
    with suppress(httpx.InvalidURL):
        name = httpx.URL(scheme="http", host=entry).raw_host.decode().rstrip(".")
        if HOST_NAME.fullmatch(name):
            return name
    raise ValueError(entry)


def _destination(text: str) -> Address:
    """The address that a connection ends up at."""
    address = ip_address(text)
    if any(address in network for network in IPV4_IN_IPV6):
        return IPv4Address(address.packed[-4:])
    return address


def _is_public(address: Address) -> bool:
    return (
        address.is_global
        and (address.version == 4 or address in IPV6_UNICAST)
        and not any(address in network for network in NOT_PUBLIC)
    )


class GuardedTransport(httpx.AsyncHTTPTransport):
    """Connects to the very address that it checked, so that a second DNS answer cannot differ."""

    def __init__(self, allow_list: AllowList, tls: ssl.SSLContext) -> None:
        # A kept connection is found by its address, and would skip the certificate check for a second name.
        super().__init__(verify=tls, limits=httpx.Limits(max_keepalive_connections=0))
        self.allow_list = allow_list

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        require_web_address(str(request.url))
        host = request.url.raw_host.decode()
        *others, last = await self._permitted_addresses(host)
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._send(request, host, address, patience=CONNECT_SECONDS)
        return await self._send(request, host, last, patience=None)

    async def _send(
        self, request: httpx.Request, host: str, address: str, *, patience: float | None
    ) -> httpx.Response:
        extensions = {"sni_hostname": host.rstrip("."), "timeout": {"connect": patience}}
        url = request.url.copy_with(host=address)
        return await super().handle_async_request(
            httpx.Request(request.method, url, headers=request.headers, extensions=extensions)
        )

    async def _permitted_addresses(self, host: str) -> list[str]:
        try:
            answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            message = _("%(host)s was not found. Check the address, and this machine's connection.")
            raise ResearchError(message % {"host": host}) from error
        found = {str(answer[4][0]): _destination(str(answer[4][0])) for answer in answers}
        if permitted := [
            text
            for text, address in found.items()
            if _is_public(address) or self.allow_list.covers(host, address)
        ]:
            return permitted
        if host not in found and any(address in PLACEHOLDERS for address in found.values()):
            message = _(
                "%(host)s was not read, because a proxy or VPN on this network answers with placeholder addresses (fake IP). An admin can add %(network)s to “Allowed addresses” in the Web search settings."
            )
        else:
            message = _(
                "%(host)s was not read, because it is not a public address. An admin can add it to “Allowed addresses” in the Web search settings."
            )
        raise ResearchError(message % {"host": host, "network": PLACEHOLDERS})
