import re
from base64 import b64decode, b64encode
from io import BytesIO

import pytest
from PIL import ExifTags, Image, ImageSequence
from PIL.PngImagePlugin import PngInfo

from cocreate.links.picture_metadata import ORIENTATION, without_metadata
from cocreate.links.rendering import render
from tests.links.conftest import make_link


def photo(kind, **options):
    exif, notes, file = Image.Exif(), PngInfo(), BytesIO()
    exif[ORIENTATION], exif[ExifTags.Base.Artist] = 6, "SECRET"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSAreaInformation: b"SECRET"}
    notes.add_text("Place", "SECRET")
    first, second = (Image.effect_noise((41, 30), spread).convert("RGB") for spread in (50, 90))
    about = {"exif": exif, "xmp": b"SECRET", "comment": b"SECRET", "pnginfo": notes}
    first.save(file, kind, append_images=[second] if options.get("save_all") else [], **about, **options)
    return file.getvalue() + b"SECRET"


def seen(data):
    with Image.open(BytesIO(data)) as picture:
        turn = picture.getexif().get(ORIENTATION)
        frames = [picture] if picture.format == "MPO" else ImageSequence.Iterator(picture)
        return turn, [frame.convert("RGBA").tobytes() for frame in frames]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in ("JPEG", "PNG", "WEBP", "GIF")),
        *((kind, {"save_all": True}) for kind in ("MPO", "PNG", "WEBP", "GIF")),
        ("JPEG", {"progressive": True, "restart_marker_blocks": 1}),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_picture_looks_the_same_and_tells_nothing_more(kind, options):
    data = photo(kind, **options)
    assert b"SECRET" not in without_metadata(data) and seen(without_metadata(data)) == seen(data)
    for length in range(0, 300, 7):
        assert b"SECRET" not in without_metadata(data[:length])


def test_guests_get_stored_and_embedded_pictures_so(project, visitor):
    data = photo("JPEG")
    image = project.api.post(f"{project.path}/images", files={"file": ("a.jpg", data)}).json()
    link = make_link(project, project.add_document("Essay", f"![]({image['url']})"))
    html = render(f"![](data:image/jpeg;base64,{b64encode(data).decode()}) ![](data:image/png;base64,a)").html
    (embedded,) = re.findall('base64,(.*?)"', html)
    for given in (visitor.get(f"{link['url']}/images/{image['id']}").content, b64decode(embedded)):
        assert b"SECRET" not in given and seen(given) == seen(data)
