"""Calls a code host's REST API. It gives a whole answer or raises, within a bounded time."""

import json
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import httpx

from ..model.errors import EvaluationError
from ..model.version import VERSION
from ..model.wording import shorten

MOST_TRIES, MOST_PAGES, MOST_BYTES = 3, 100, 64 << 20
# In seconds: for one answer, before a second try, and lost to failed tries in all.
TIMEOUT, FIRST_PAUSE, PATIENCE = 15.0, 1.0, 75.0
_UNSTATED_LIMIT = 60.0
T = TypeVar("T")


class HostError(EvaluationError):
    """`status` is set if the host refused the request, and asking again would not help."""

    status: int | None = None


class _Answer(NamedTuple):
    url: httpx.URL
    status: int
    headers: httpx.Headers
    next: str | None
    content: bytes


class Client:
    """`headers` hold the token, and go to the origin of `address` alone. `advice` is shown with a refusal."""

    def __init__(self, name: str, address: str, headers: Mapping[str, str], advice: str) -> None:
        self._name = name
        self._address = address.rstrip("/")
        self._headers = headers
        self._advice = advice
        self._patience = PATIENCE

    def get(self, path: str, **query: str | int) -> Any:
        return self._json(self._answer("GET", self._url(path, query)))

    def find(self, path: str, absent: tuple[int, ...] = (404,), /, **query: str | int) -> Any:
        """As `get`, but None if there is no such thing."""
        return unless_absent(lambda: self.get(path, **query), absent)

    def pages(self, path: str, key: str | None = None, /, **query: str | int) -> list[Any]:
        """Give the items of all pages. With a `key`, each page is an object that has them there."""
        url, items = self._url(path, {"per_page": 100, **query}), []
        for number in range(1, MOST_PAGES + 1):
            try:
                answer = self._answer("GET", url)
            except HostError as error:
                raise error if number == 1 else HostError(f"page {number} is missing: {error}") from None
            body = self._json(answer)
            page = body[key] if key else body
            if not isinstance(page, list):
                raise self._error(url, "gave no list")
            items += page
            following = answer.headers.get("x-next-page")
            if not (answer.next or following):
                total = int((body.get("total_count") if key else answer.headers.get("x-total")) or 0)
                if len(items) < total:
                    raise self._error(url, f"gave {len(items)} of {total} items")
                return items
            url = answer.url.join(answer.next) if answer.next else url.copy_set_param("page", following)
            if not self._is_own(url) or url.params.get("page", str(number + 1)) != str(number + 1):
                raise self._error(answer.url, f"does not lead on to its page {number + 1}")
        raise self._error(url, f"has more than {MOST_PAGES} pages")

    def pages_if_kept(self, path: str, absent: tuple[int, ...] = (404,), /, **query: str | int) -> list[Any]:
        """For a history that not every host keeps. The caller must do without what it would have shown."""
        return unless_absent(lambda: self.pages(path, **query), absent) or []

    def send(self, method: str, path: str, body: Mapping[str, Any], *, may_repeat: bool = True) -> None:
        self._answer(method, self._url(path, {}), body, tries=MOST_TRIES if may_repeat else 1)

    def download(self, path: str) -> bytes:
        """A host keeps its files at another address, which is not shown the token."""
        return self._answer("GET", self._url(path, {}), may_leave=True).content

    def _answer(
        self, method: str, url: httpx.URL, body: object = None, *, tries: int = MOST_TRIES, may_leave: bool = False
    ) -> _Answer:
        for _ in range(MOST_TRIES):
            answer = self._retried(method, url, body, tries)
            if answer.status not in (301, 302, 307, 308) or "location" not in answer.headers:
                break
            url = url.join(answer.headers["location"])
            if not (may_leave or self._is_own(url)):
                raise self._error(answer.url, "leads to another address")
        if answer.status >= 300:
            advice = f"; {self._advice}" if answer.status in (401, 403, 404) else ""
            error = self._error(answer.url, f"was answered with {answer.status}{self._reason(answer)}{advice}")
            error.status = answer.status
            raise error
        return answer

    def _retried(self, method: str, url: httpx.URL, body: object, tries: int) -> _Answer:
        for number in range(tries):
            started, pause = time.monotonic(), FIRST_PAUSE * 2**number
            try:
                answer = self._once(method, url, body)
            except httpx.HTTPError as error:
                cause = f"got no answer ({type(error).__name__})"
            else:
                if (wait := _wait_for_limit(answer)) is not None:
                    cause, pause = f"is over the rate limit for {wait:.0f} s", wait
                elif answer.status >= 500:
                    cause = f"was answered with {answer.status}"
                else:
                    return answer
            self._patience -= time.monotonic() - started
            if number + 1 == tries or pause > self._patience:
                break
            self._patience -= pause
            time.sleep(pause)
        raise self._error(url, f"{cause}; run the job again later")

    def _once(self, method: str, url: httpx.URL, body: object) -> _Answer:
        headers, content, end = self._headers if self._is_own(url) else {}, bytearray(), time.monotonic() + TIMEOUT * 4
        with self._session.stream(method, url, headers=headers, json=body, timeout=TIMEOUT) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MOST_BYTES:
                    raise self._error(url, f"gave more than {MOST_BYTES >> 20} MiB")
                if time.monotonic() > end:
                    raise httpx.ReadTimeout("too slow")
        following = response.links.get("next", {}).get("url")
        return _Answer(url, response.status_code, response.headers, following, bytes(content))

    @cached_property
    def _session(self) -> httpx.Client:
        return httpx.Client(headers={"User-Agent": f"policy-engine/{VERSION}"})

    def _url(self, path: str, query: Mapping[str, str | int]) -> httpx.URL:
        try:
            return httpx.URL(self._address + path, params=query or None)
        except httpx.InvalidURL:
            raise HostError(f"the job gives no usable address for the API of {self._name}") from None

    def _is_own(self, url: httpx.URL) -> bool:
        own = self._url("", {})
        return (url.scheme, url.host, url.port) == (own.scheme, own.host, own.port)

    def _json(self, answer: _Answer) -> Any:
        try:
            return json.loads(answer.content)
        except (ValueError, RecursionError):
            raise self._error(answer.url, "gave no JSON") from None

    def _reason(self, answer: _Answer) -> str:
        try:
            return f" ({shorten(json.loads(answer.content)['message'], 120)})"
        except (ValueError, LookupError, TypeError):
            return ""

    def _error(self, url: httpx.URL, what: str) -> HostError:
        return HostError(f"the call of {self._name} for `{url.path}` {what}")


def unless_absent(call: Callable[[], T], statuses: tuple[int, ...] = (404,)) -> T | None:
    try:
        return call()
    except HostError as error:
        if error.status in statuses:
            return None
        raise


def segment(text: str | int) -> str:
    """Keep a name to one part of a path."""
    return quote(str(text), safe="").replace("..", "%2E%2E")


def _wait_for_limit(answer: _Answer) -> float | None:
    """How long a rate limit asks us to wait, or None if the answer is about something else."""
    if answer.status not in (403, 429):
        return None
    headers = answer.headers
    if (stated := headers.get("retry-after", "")).isdecimal():
        return float(stated)
    for prefix in ("x-ratelimit", "ratelimit"):
        if headers.get(f"{prefix}-remaining") == "0" and (reset := headers.get(f"{prefix}-reset", "")).isdecimal():
            return max(int(reset) - time.time(), FIRST_PAUSE)
    return _UNSTATED_LIMIT if answer.status == 429 or stated or b"rate limit" in answer.content.lower() else None
