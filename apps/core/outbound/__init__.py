"""The one way out to addresses that users choose. It uses no proxy, keeps no cookie and retries nothing."""

from apps.core.outbound.addresses import Network, allowable, parse_networks
from apps.core.outbound.client import Reply, is_base_address, origin, send
from apps.core.outbound.failures import Blocked, Failure, TimedOut, TooLarge, Unreachable
from apps.core.outbound.signing import signature_headers
from apps.core.outbound.transport import GuardedTransport

__all__ = [
    "Blocked",
    "Failure",
    "GuardedTransport",
    "Network",
    "Reply",
    "TimedOut",
    "TooLarge",
    "Unreachable",
    "allowable",
    "is_base_address",
    "origin",
    "parse_networks",
    "send",
    "signature_headers",
]
