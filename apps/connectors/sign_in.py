"""Noticing that a service has not taken the credentials, although its status does not say so."""

import re

import httpx2

from apps.connectors.replies import media_type
from apps.core.notes import Note, note
from apps.core.outbound import Reply

# Jira and Confluence then answer as they would to an anonymous visitor, who finds nothing.
SERAPH_FAILURES = re.compile(r"AUTHENTICATED_FAILED|AUTHENTICATION_DENIED|AUTHORI[SZ]ATION_FAILED")
SIGN_IN_PATH = re.compile(r"/(log[-_]?[io]n|sign[-_]?in|sso|saml2?|authorize)(/|\.\w+$|$)", re.IGNORECASE)
PAGE = re.compile(rb"\W{0,100}<(!doctype html|html)", re.IGNORECASE)
PASSWORD_INPUT = re.compile(rb"<input\s[^<>]{0,1000}type=[\"']?password", re.IGNORECASE)


def why_not_signed_in(asked: httpx2.URL, reply: Reply, *, wants_pages: bool) -> Note | None:
    """`wants_pages` is for the web reader, to which a redirect to another page is nothing unusual."""
    if SERAPH_FAILURES.search(reply.headers.get("x-seraph-loginreason", "")):
        return note("It did not accept the credentials, which may have expired.")
    if not reply.is_success:
        return None
    is_elsewhere = (reply.url.host, reply.url.path.rstrip("/")) != (asked.host, asked.path.rstrip("/"))
    is_page = not wants_pages and (media_type(reply) == "text/html" or PAGE.match(reply.content))
    if (is_elsewhere and SIGN_IN_PATH.search(reply.url.path)) or (is_page and PASSWORD_INPUT.search(reply.content)):
        return note("It answers with a sign-in page.")
    if is_elsewhere and is_page:
        return note("It redirects to a web page, most likely to sign in. Check its address and credentials.")
    return None
