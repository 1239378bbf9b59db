"""Where a webhook may go. A client chooses the URL, so it must not reach the bank's own network."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address

from yarl import URL

from kyc_shared.errors import Invalid

Networks = Sequence[IPv4Network | IPv6Network]

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not public, although some releases of Python say so.
_SPECIAL = (
    IPv4Network("192.0.0.0/24"),  # protocol assignments
    IPv4Network("168.63.129.16/32"),  # Azure's host services
    IPv6Network("2002::/16"),  # 6to4, which tunnels to any IPv4 address
)


def may_connect(address: str, allowed: Networks, *, tls: bool) -> bool:
    """A public address over TLS, or any address in a network that the operator allows."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address) and (ip.ipv4_mapped or ip in _NAT64):
        ip = ip_address(ip.packed[-4:])
    if any(ip in network for network in allowed):
        return True
    unicast = ip in _GLOBAL_UNICAST if ip.version == 6 else not ip.is_multicast
    return tls and unicast and ip.is_global and not any(ip in network for network in _SPECIAL)


def checked_url(text: str, allowed: Networks) -> str:
    """Refuse at once what can never be delivered. A name is judged later, at each connection."""
    try:
        url = URL(text)
        host = url.host
    except ValueError:
        host = None
    if not host or url.scheme not in ("http", "https") or not text.isprintable() or " " in text:
        raise Invalid("url: must be a full address, such as https://example.com/hooks.")
    if url.user or url.password:
        raise Invalid("url: must not hold a user name or password. Verify the signature instead.")
    tls = url.scheme == "https"
    try:
        possible = may_connect(host, allowed, tls=tls)
    except ValueError:
        possible = tls or bool(allowed)
    if not possible:
        raise Invalid(
            "url: must be a public https address, or be in a network that the operator has put "
            "in KYC_WEBHOOK_ALLOWED_NETWORKS."
        )
    return str(url)
