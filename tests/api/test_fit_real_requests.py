import json
from itertools import cycle

import pytest

from inspector import CannotFitError, fit
from inspector.assembly.policy import POLICIES
from inspector.ingest.formats.request_log_lines import unwrap
from tests.api.provider_rules import broken_rules
from tests.traces import REAL, needs_real_traces

ENDPOINTS = {"chat": "/chat/completions", "responses": "/responses", "anthropic": "/v1/messages"}


def bodies(api):
    for path in sorted([*REAL.glob("wire-*/*.jsonl"), *REAL.glob("paired/*/wire.jsonl")]):
        for line in path.read_bytes().splitlines():
            exchange = unwrap(json.loads(line))
            if exchange.host_and_path()[1].endswith(ENDPOINTS[api]) and exchange.body:
                yield exchange.body


@needs_real_traces
@pytest.mark.parametrize("api", ENDPOINTS)
def test_a_real_request_breaks_no_rule_that_it_did_not_break_before(api):
    changed = 0
    for body, policy in zip(bodies(api), cycle(POLICIES)):
        whole = fit(body, 10**8)
        assert whole.request is body
        budget = max(whole.tokens // 2, 1)
        try:
            fitted = fit(body, budget, policy=policy)
        except CannotFitError as error:
            budget = error.needed
            fitted = fit(body, budget, policy=policy)
        assert broken_rules(api, fitted.request) <= broken_rules(api, body)
        assert fitted.tokens <= budget
        changed += fitted.request is not body
    assert changed
