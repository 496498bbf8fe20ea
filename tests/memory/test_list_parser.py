"""A typed list keeps its meaning, in any language."""

from pathlib import Path

import pytest

from memory.list_parser import parse_list

SAMPLES = Path(__file__).parent / "samples"


def test_lists_from_the_field_import_with_their_meaning(project):
    for path in sorted(SAMPLES.glob("memory-*.md")):
        project.api.post(f"{project.path}/memories/import", files={"file": (path.name, path.read_bytes())})
    assert project.memories() == [
        "House style: Words we hate: synergy",
        "House style: Avoid: In headlines: Puns",
        "Cast: The ferryman: Aged 61",
        "Cast: The ferryman: Cannot swim",
        "Cast: The baker: Aged 28",
        "Cast: The baker: Cannot swim",
        "Never quote a pupil by name without written consent from a parent.",
        "Keep each lesson short.",
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "Be brief.\nAvoid:\n- jargon\n- emoji\nUse metric.",
            ["Be brief.", "Avoid: jargon", "Avoid: emoji", "Use metric."],
        ),
        ("## Never use\n- emoji\n## Style\n- Be brief.", ["Never use: emoji", "Style: Be brief."]),
        ("- Headings\n  - no colons\n- Be brief.", ["Headings: no colons", "Be brief."]),
        ("# Niemals verwenden\n- Synergie", ["Niemals verwenden: Synergie"]),
        ("# Never:\n- Use emoji.", ["Never: Use emoji."]),
        ("# Mara\n- She is 61.\n# Jon\n- He is 28.", ["Mara: She is 61.", "Jon: He is 28."]),
        ("Mara\n- She is 61.\n\nJon\n- He is 28.", ["Mara: She is 61.", "Jon: He is 28."]),
        ("Mara\n----\n\n61 ans\n\nJon\n---\n28 ans", ["Mara: 61 ans", "Jon: 28 ans"]),
        ("**Mara**\n\nAged 61\n\n**Jon**\nAged 28", ["Mara: Aged 61", "Jon: Aged 28"]),
        (
            "Mara\n  Aged 61\n  Cannot swim\nJon\n\tAged 28",
            ["Mara: Aged 61", "Mara: Cannot swim", "Jon: Aged 28"],
        ),
        ("## 渡し守\n・61歳\n・泳げない", ["渡し守：61歳", "渡し守：泳げない"]),
        ("**À éviter :**\n\n* synergie\n\nSoyez bref.", ["À éviter: synergie", "Soyez bref."]),
        ("Нельзя:\nсинергия\nкейс\n\nБез эмодзи", ["Нельзя: синергия", "Нельзя: кейс", "Без эмодзи"]),
        ("Never:\nemoji\nAlways:\nmetric\nBe brief.", ["Never: emoji", "Always: metric", "Be brief."]),
        ("1. Never:\n- emoji\n- puns\n2. Be brief", ["Never: emoji", "Never: puns", "Be brief"]),
        ("We hate these.\n- synergy", ["We hate these: synergy"]),
        ("- Mara rows.\n  - She cannot swim.", ["Mara rows: She cannot swim."]),
        ("> Avoid:\n> - puns\n\n<!-- old -->\n```\nBe brief.\n```", ["Avoid: puns", "Be brief."]),
    ],
)
def test_a_statement_keeps_what_it_stands_under(text, found):
    assert parse_list(text).statements == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "Nenne nie ein Kind ohne die schriftliche\nEinwilligung der Eltern.\nSei knapp.",
            ["Nenne nie ein Kind ohne die schriftliche Einwilligung der Eltern.", "Sei knapp."],
        ),
        (
            "未经家长书面同意不得引用\n学生的姓名。\n每课要短。",
            ["未经家长书面同意不得引用学生的姓名。", "每课要短。"],
        ),
        (
            "부모의 서면 동의 없이 학생의\n이름을 쓰지 않는다.",
            ["부모의 서면 동의 없이 학생의 이름을 쓰지 않는다."],
        ),
        ("- Quote no well-\nknown pupil.\n- Be brief.", ["Quote no well-known pupil.", "Be brief."]),
        (
            "Spell out every short form, e.g.\nthe names of units.",
            ["Spell out every short form, e.g. the names of units."],
        ),
        ("We never use the\nfollowing:\n- puns", ["We never use the following: puns"]),
        ("No emoji\nBritish spelling\nBe brief.", ["No emoji", "British spelling", "Be brief."]),
        ("no emoji\nbritish spelling", ["no emoji", "british spelling"]),
        ("读者是退休的中学语文教师\n不用感叹号", ["读者是退休的中学语文教师", "不用感叹号"]),
        ("One.\n---\nTwo.\n---\nThree.", ["One.", "Two.", "Three."]),
        (
            "1. 读者是老师\n2.不用感叹号\n•\t用简体\n- [ ] 3.5 元",
            ["读者是老师", "不用感叹号", "用简体", "3.5 元"],
        ),
    ],
)
def test_wrapped_lines_are_joined_and_entries_are_not(text, found):
    assert parse_list(text).statements == found
