"""Exports in the shapes that ChatGPT and Claude give them."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

# 2024-03-01, at noon.
MARCH = 1709294400.0
DAY = 86400


def zipped(files, **options):
    file = BytesIO()
    with ZipFile(file, "w", **{"compression": ZIP_DEFLATED, **options}) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return file.getvalue()


def node(role, *parts, kind="text", recipient="all", **metadata):
    content = {"content_type": kind, "parts": list(parts)}
    return {"author": {"role": role}, "content": content, "recipient": recipient, "metadata": metadata}


def canvas(action, textdoc_id, **call):
    """The call, and the tool's answer."""
    request = node("assistant", recipient=f"canmore.{action}_textdoc")
    request["content"] = {"content_type": "code", "language": "json", "text": json.dumps(call)}
    return request, node("tool", "Successfully updated text document", canvas={"textdoc_id": textdoc_id})


def chatgpt(id, *messages, title="Harbour", start=MARCH):
    """A string is said by the writer and the assistant in turn."""
    mapping, parent = {"root": {"id": "root", "message": None, "parent": None}}, "root"
    for number, message in enumerate(messages):
        if isinstance(message, str):
            message = node(["user", "assistant"][number % 2], message)
        key = f"{id}-{number}"
        mapping[key] = {"id": key, "parent": parent, "message": {"create_time": start + number, **message}}
        parent = key
    times = {"create_time": start, "update_time": start + len(messages)}
    return {"title": title, **times, "mapping": mapping, "current_node": parent, "conversation_id": id}


def claude(id, *messages):
    """Each message is its text, its blocks, or its own members."""
    rows = []
    for number, message in enumerate(messages):
        if not isinstance(message, dict):
            message = (
                {"text": message} if isinstance(message, str) else {"text": "thinking", "content": message}
            )
        sender, at = ["human", "assistant"][number % 2], f"2024-07-01T10:{number:02}:00.000000Z"
        rows.append({"uuid": f"{id}-{number}", "sender": sender, "created_at": at, **message})
    return {"uuid": id, "name": "Lighthouse", "created_at": "2024-07-01T10:00:00Z", "chat_messages": rows}


def text(words):
    return {"type": "text", "text": words}


def tool(name="artifacts", **input):
    return {"type": "tool_use", "name": name, "input": input}


def send(project, export, name="conversations.json", route="conversations/import", **fields):
    data = export if isinstance(export, bytes) else json.dumps(export).encode()
    return project.api.post(f"{project.path}/{route}", files={"file": (name, data)}, data=fields)


def bring(project, export, *args, **fields):
    response = send(project, export, *args, **fields)
    assert response.status_code == 201, response.text
    return response.json()
