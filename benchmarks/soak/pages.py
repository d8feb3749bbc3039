"""Every page that the admin links to, opened on an installation that has lived a long time."""

import html
import re
import time
from collections import deque
from urllib.parse import parse_qs, urljoin, urlsplit

import httpx2

from benchmarks.soak.stage import CHANGING, Stage
from tests.support.installation import PASSWORD

CALLS, VERSIONS = 1_000_000, 1000
MOST_PAGES = 600
# Copies of real rows make up for what a short run has not written.
AGEING = f"""
from django.db import connection
from apps.datasets.models import DataVersion
from apps.pipelines.models import Call

columns = ", ".join(field.column for field in Call._meta.fields[1:])
while (missing := {CALLS} - Call.objects.count()) > 0:
    copies = f"select {{columns}} from pipelines_call limit {{missing}}"
    connection.cursor().execute(f"insert into pipelines_call ({{columns}}) {{copies}}")
last = DataVersion.objects.filter(node__pipeline__slug="{CHANGING}").latest("number")
for number in range(last.number + 1, {VERSIONS} + 1):
    last.pk, last.number = None, number
    last.save()
"""


def run(stage: Stage) -> None:
    stage.installation.run("manage", "shell", "--command", AGEING)
    with httpx2.Client(base_url=stage.installation.url, follow_redirects=True, trust_env=False, timeout=60) as browser:
        form = browser.get("/admin/")
        credentials = {"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["hns_csrf"]}
        browser.post(form.url, data=credentials)
        timings = sorted(_crawl(browser), reverse=True)
    print(f"         With {stage.count('pipelines_call'):,} calls and {VERSIONS:,} versions:")
    exports = [timing for timing in timings if "/export/" in timing[1]]
    pages = [timing for timing in timings if timing not in exports]
    for what, own, at_least, most_seconds in [("pages", pages, 30, 1), ("exports to Excel", exports, 2, 10)]:
        seconds, address = own[0]
        stage.expect(
            len(own) > at_least and seconds < most_seconds,
            f"of {len(own)} {what}, the slowest takes {seconds:.2f} s: {address}",
        )


def _crawl(browser: httpx2.Client) -> list[tuple[float, str]]:
    """Pages that differ only by numbers or by the values of their query are opened twice at most."""
    waiting, kinds, timings = deque(["/admin/"]), {}, []
    while waiting and len(timings) < MOST_PAGES:
        started = time.perf_counter()
        page = browser.get(address := waiting.popleft())
        timings.append((time.perf_counter() - started, address))
        assert page.status_code == 200, (address, page.status_code)
        for link in re.findall(r'(?:href|data-live)="([/?][^"#]*)', page.text):
            target = urljoin(address, html.unescape(link))
            parts = urlsplit(target)
            names = parse_qs(parts.query).keys() - {"_changelist_filters"}
            alike = kinds.setdefault((re.sub(r"\d+", "0", parts.path), *sorted(names)), set())
            if target.startswith("/admin/") and len(names) < 2 and len(alike) < 2 and target not in alike:
                alike.add(target)
                waiting.append(target)
    return timings
