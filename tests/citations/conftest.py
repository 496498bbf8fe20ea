from pathlib import Path

SAMPLES = Path(__file__).with_name("samples")


def send(project, data, name="library.bib", route="references/import"):
    data = data.encode() if isinstance(data, str) else data
    return project.api.post(f"{project.path}/{route}", files={"file": (name, data)})


def import_sample(project, name):
    return send(project, (SAMPLES / name).read_bytes(), name).raise_for_status().json()


def references(project):
    return {each["key"]: each for each in project.api.items(f"{project.path}/references")}
