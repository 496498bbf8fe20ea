import pytest

from cocreate.llm.builtin.engine import check_source
from cocreate.llm.builtin.model_files import DEFAULT, HubFile, find_model, parse_source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("  ", DEFAULT),
        ("ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf", DEFAULT),
        (" me/repo/q4/model.gguf\n", HubFile("me/repo", "q4/model.gguf")),
        ("https://huggingface.co/me/repo/blob/main/a%20b.gguf", HubFile("me/repo", "a b.gguf")),
        ("hf.co/me/repo/resolve/v2/model.gguf?download=true", HubFile("me/repo", "model.gguf", "v2")),
    ],
)
def test_hub_files_are_named_or_pasted(source, expected):
    check_source(source)
    assert parse_source(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "llama3",
        "me/repo",
        "me/model.gguf",
        "me/repo/model.safetensors",
        "me/repo/../../../model.gguf",
        "https://huggingface.co/me/repo/blob/main/%2e%2e/model.gguf",
        "https://huggingface.co/me/repo",
        "https://example.invalid/me/repo/resolve/main/model.gguf",
        "nul\0.gguf",
        pytest.param("x" * 5000, id="overlong"),
    ],
)
def test_other_shapes_are_refused_with_the_right_ones(source):
    with pytest.raises(ValueError, match=r"owner/repository/file\.gguf"):
        check_source(source)


def test_a_file_on_disk_must_exist_and_be_a_gguf(tmp_path):
    path = tmp_path / "model"
    with pytest.raises(ValueError, match="no file at"):
        check_source(str(path))

    path.write_text("Dear diary")
    with pytest.raises(ValueError, match="not a GGUF"):
        check_source(str(path))

    path.write_bytes(b"GGUF")
    check_source(f'"{path}"')


def test_a_split_model_is_there_only_when_every_piece_is(tmp_path):
    source = parse_source("me/repo/big-00002-of-00002.gguf")
    first, second = (shard.path(tmp_path) for shard in source.shards())
    first.parent.mkdir(parents=True)

    second.touch()
    assert find_model(source, tmp_path) is None

    first.touch()
    assert find_model(source, tmp_path).name == "big-00001-of-00002.gguf"
