import os
import subprocess
import sys

import pytest

from tests.processes import ROOT

BEHIND_A_PROXY = """
from django.core.management import call_command
from django.test import Client
call_command("check", deploy=True, fail_level="WARNING")
for said in ({"X-Forwarded-Proto": "http"}, {"X-Forwarded-Proto": "https"}, {}):
    answer = Client().get("/strings.js", headers={"Host": "studio.example.org", **said})
    print(answer.status_code, "Strict-Transport-Security" in answer)
"""


@pytest.mark.slow
def test_the_deployment_check_is_clean_and_only_plain_http_is_redirected(tmp_path):
    env = {"COCREATE_DATA_DIR": str(tmp_path), "COCREATE_PUBLIC_URL": "https://studio.example.org"}
    env |= {"PATH": os.environ["PATH"]}
    command = [sys.executable, ROOT / "manage.py", "shell", "-v0", "-c", BEHIND_A_PROXY]
    result = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
    expected = ["System check identified no issues (0 silenced).", "301 False", "200 True", "200 False"]
    assert result.stdout.splitlines() == expected, result.stderr
