"""Schemathesis on the API's own description. `make fuzz` tries many more examples."""

import os
import re
from unittest.mock import Mock

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from cocreate.llm.errors import ModelError
from tests.story.conftest import editor
from tests.teams.stock import stock

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "2"))
# The first would fetch whatever address was made up, and the second would end the caller's access.
LEFT_OUT = {"POST /api/v1/projects/{project_id}/sources", "DELETE /api/v1/tokens/{token_id}"}


@pytest.mark.filterwarnings("ignore:Do not use the `random` module")
@pytest.mark.slow
def test_no_generated_request_gets_a_server_error(api, project, model, configure, monkeypatch, tmp_path):
    monkeypatch.setenv("HYPOTHESIS_STORAGE_DIRECTORY", str(tmp_path))
    ids = stock(project, model)
    # With no model a turn ends at once, before it could read an address in its message.
    monkeypatch.setattr("agents.graph.execution.model_of", Mock(side_effect=ModelError("No model.")))
    # Other routes, and the jobs that they start, do ask the model.
    model.will(*["Some words."] * 100 * EXAMPLES)
    model.story.usual = editor
    configure(cocreate_rate_limits=False)
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
    operations = [each.ok() for each in schema.get_all_operations()]
    failures, sent = {}, []

    def fuzz(operation, mode, examples):
        real = {name: ids[name] for name in re.findall(r"{(\w+)}", operation.path)}

        @seed(1)
        @settings(
            max_examples=examples,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(each, path_parameters=real) for each in mode]))
        def send(case):
            answer = case.call(base_url=api.site, headers={"Authorization": api.headers["Authorization"]})
            sent.append(answer.status_code)
            if answer.status_code >= 500:
                failures[operation.label] = (case.query, case.body)

        send()

    # What removes things goes last, and the project last of all.
    def order(operation):
        is_project = operation.path.endswith("/projects/{project_id}")
        return is_project, operation.method == "delete", operation.method == "patch"

    for operation in sorted(operations, key=order):
        if operation.label not in LEFT_OUT:
            takes_input = len(operation.body) or len(operation.query)
            fuzz(
                operation,
                list(GenerationMode) if takes_input else [GenerationMode.POSITIVE],
                EXAMPLES if takes_input else 1,
            )
    print(f"{len(sent)} requests to {len(operations) - len(LEFT_OUT)} operations")
    model.replies.clear()
    assert not failures
    assert sum(status < 300 for status in sent) > len(operations) / 2
