"""The `cocreate` command, as a process."""

import re
import socket
import subprocess
import sys
import tomllib

import httpx
import pytest

from cocreate.config.environment import Config, ProviderConfig, load_env_file
from tests.clients import Api, read_to, until
from tests.processes import ROOT, one_line
from tests.scripted_model import Hold, notes, says


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COCREATE_MODEL", "gpt"),
        ("COCREATE_MODEL_TIMEOUT", "soon"),
        ("OPENAI_BASE_URL", "localhost"),
        ("REDIS_URL", "x"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(installation, name, value):
    assert f"Bad setting {name}" in one_line(installation.run(**{name: value}))


def test_an_unwritable_data_folder_is_named_in_one_line(installation, tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot write to the data folder" in one_line(
        installation.run(COCREATE_DATA_DIR=f"{tmp_path}/file/data")
    )


def test_a_taken_port_is_named_in_one_line(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in one_line(installation.run("--port", str(taken.getsockname()[1])))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_an_env_file_reads_the_same_however_it_was_saved(tmp_path, monkeypatch, encoding):
    environment = {"OPENAI_API_KEY": "set"}
    monkeypatch.setattr("os.environ", environment)
    text = "cocreate_data_dir=我的写作项目和文稿\r\n\r\n# 这是存放数据的文件夹\r\nOPENAI_API_KEY=file\r\nCOCREATE_MODEL=\r\n"
    (tmp_path / ".env").write_bytes(text.encode(encoding))
    load_env_file(tmp_path / ".env")
    assert environment == {"OPENAI_API_KEY": "set", "COCREATE_DATA_DIR": "我的写作项目和文稿"}


def test_the_example_lists_every_setting():
    listed = re.findall(r"^#? ?([A-Z\d_]+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)
    # The example gives the rule for the providers' variables, and the model page names each.
    assert {name.upper() for name in Config.model_fields.keys() - ProviderConfig.model_fields} <= set(listed)


def test_the_migrations_match_the_models(installation):
    assert installation.run("makemigrations", "--check", "--dry-run").returncode == 0


def test_a_first_start_opens_the_browser_serves_alone_and_stops_cleanly(installation, scripted, tmp_path):
    token = installation.run("token", "ada", "--create")
    assert re.fullmatch(r"cc_\S+\n", token.stdout)
    (tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    (tmp_path / "browser").chmod(0o700)
    server = installation.serve(
        "--port",
        "0",
        BROWSER=str(tmp_path / "browser"),
        OPENAI_API_KEY="sk-test",
        OPENAI_BASE_URL=scripted.url,
        ALL_PROXY="socks9://127.0.0.1:1",
        TIKTOKEN_CACHE_DIR=str(tmp_path / "tokenizers"),
    )
    assert "Model: openai:gpt-5.4-mini (from OPENAI_API_KEY)" in server.output
    until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text() == f"{server.url}/\n")
    assert httpx.get(server.url, follow_redirects=True, trust_env=False).url.path == "/first-run"
    assert "Another server is using the database" in one_line(installation.run("--port", "0"))

    scripted.will(says("Warm ", "regards."))
    assert Api(server.url, token.stdout.strip()).project().chat("Sign off.")["reply"] == "Warm regards."
    assert {path.name for path in tmp_path.iterdir()} == {"data", "browser", "opened"}
    assert (server.interrupt(), server.process.returncode) == ("", 0)


@pytest.mark.parametrize("end", ["interrupt", "kill"])
def test_after_a_stop_mid_reply_the_conversation_and_its_reflection_are_there(migrated, scripted, end):
    migrated.use(scripted)
    server = migrated.serve()
    project = migrated.api(server).project()
    scripted.will("Hello.", says("The start", Hold()), "Back.")
    project.chat("Hi", mode="critic")
    project.memories()
    scripted.will_reflect(says(Hold()) if end == "interrupt" else notes("Write briefly."))
    with project.stream("Be brief.") as events:
        run_id = read_to(events, "token")[0]["run_id"]

    def saved():
        with project.api.stream("GET", f"/runs/{run_id}/events") as response:
            return "The start" in next(response.iter_lines())

    until(saved)
    assert not getattr(server, end)()
    scripted.reflections.clear()
    scripted.will_reflect(notes("Write briefly."))

    project.api.base_url = f"{migrated.serve().url}/api/v1"
    assert project.messages("critic") == [("user", "Hi"), ("assistant", "Hello.")]
    assert project.messages() == [("user", "Be brief."), ("assistant", "The start")]
    assert project.memories() == ["Write briefly."]
    assert project.chat("Hello?")["reply"] == "Back."


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_the_wheel_runs_outside_the_checkout(installation, scripted, tmp_path):
    def run(*command):
        subprocess.run([*map(str, command)], check=True, capture_output=True, env=installation.env)

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", tmp_path / "venv/bin/python"]
    run(*install, "-c", ROOT / "constraints.txt", *tmp_path.glob("*.whl"))
    installation.command = [str(tmp_path / "venv/bin/cocreate")]
    installation.use(scripted)
    del installation.env["COCREATE_DATA_DIR"]
    installation.env |= {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "share")}

    server = installation.serve()
    with httpx.Client(base_url=server.url, follow_redirects=True, trust_env=False) as browser:
        assert "Create account" in browser.get("/").text
        assert "DEBUG" not in browser.get("/nothing").text
        for path in ("/health", "/static/vendor/editor.js", "/static/admin/css/base.css", "/api/v1/docs"):
            assert browser.get(path).status_code == 200, path
    project = installation.api(server).project()
    scripted.will("Text.", "Done.")
    scripted.will_reflect(notes("Write briefly."))
    assert project.chat("Be brief.", next="generateArtifact")["documents"][0]["text"] == "Text."
    assert project.memories() == ["Write briefly."]
    assert next(tmp_path.glob("[sL]*/**/cocreate/secret_key")).stat().st_mode & 0o077 == 0
    assert server.interrupt() == ""


def test_a_plain_install_and_the_image_have_what_the_models_in_the_readme_need():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    plain = {re.match(r"[\w-]+", each)[0] for each in project["dependencies"]}
    assert {"langchain-anthropic", "langchain-google-genai", "langchain-ollama", "xllamacpp"} <= plain
    assert {"anthropic", "gemini"} <= set(project["optional-dependencies"])
    last_stage = (ROOT / "deploy/Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert re.search(r"apt-get install .*\blibgomp1\b", last_stage)
