import pytest

from explorer.readers.uploads import Upload
from explorer.web.app import create_app
from explorer.web.guard import Guard


@pytest.fixture
def client(workspace):
    return create_app(workspace, Guard.for_address()).server.test_client()


def send(client, upload, name, offset=0, **more):
    query = {"name": name, "offset": offset}
    return client.put(f"/upload/{upload}", query_string=query, data=b"abc", **more)


def test_a_file_arrives_in_pieces_and_a_gap_is_noticed(client, workspace):
    upload = client.post("/upload?size=6").json
    assert [send(client, upload, "a.csv", n).status_code for n in (0, 3, 9)] == [204, 204, 400]
    assert (Upload(workspace, upload).root / "a.csv").read_bytes() == b"abcabc"


def test_an_upload_writes_nowhere_but_in_its_own_folder(client, workspace):
    upload = client.post("/upload?size=3").json
    for name in ("../a.csv", "/a.csv", "..", "a\\b.csv", ""):
        assert "cannot name an uploaded file" in send(client, upload, name).text
    assert "upload is gone" in send(client, "..", "a.csv").text
    assert (
        send(client, upload, "a.csv", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    )
    assert [path for path in workspace.root.rglob("*") if path.is_file()] == []


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(client):
    assert "the limit of 16 GB" in client.post(f"/upload?size={16 * 2**30 + 1}").text
