"""The app, in a browser, as a visitor uses it."""

import http.client
import re
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

import midne_jax
from midne_jax.app.shelf import Item
from midne_jax.app.steps import read_upload
from midne_jax.app.workspace import Workspace

NASTY, FORMULA = "<b>x", "=1+1"
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def files(cohort, tmp_path_factory):
    """The demo's files, in which two genes of the first module have awkward names."""
    folder, names = tmp_path_factory.mktemp("files"), {"M1G1": NASTY, "M1G2": FORMULA}
    genes = cohort["positions"]["gene"].replace(names)
    for name in ("expression", "drug_targets", "positions", "signature"):
        cohort[name].replace({"gene": names}).to_csv(folder / f"{name}.csv", index=False)
    (folder / "sets.gmt").write_text("\t".join([f"{NASTY} pathway", "", *genes[:40]]))
    (folder / "bad.csv").write_text("gene,a,b\nA,1,2\nB,3,many\n")
    (folder / "huge.csv").write_bytes(b"0" * 2_100_000)
    return folder


@pytest.fixture(scope="module")
def address(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    layer = midne_jax.layer(cohort["protein"], kind="protein", quiet=True)
    midne_jax.walk({"protein": layer}, drugs=cohort["drug_targets"], out=folder, quiet=True)
    midne_jax.Study(folder, reports=False).project(method="pca")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    command = [Path(sys.executable).with_name("midne"), "app", folder, "--port=0", "--max-upload=2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.terminate()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


class Visitor:
    def __init__(self, browser, address):
        self.page, self.faults = browser.new_page(viewport={"width": 1400, "height": 1000}), []
        self.page.on("pageerror", self.faults.append)
        self.page.on(
            "request",
            lambda r: r.url.startswith((address, "data:", "blob:")) or self.faults.append(r.url),
        )
        self.page.goto(address)
        self.status = self.page.locator("#status")
        expect(self.page.locator("#map .point").first).to_be_attached()

    def open(self, title):
        self.page.get_by_role("tab", name=title, exact=True).click()

    def upload(self, role, path, outcome):
        self.page.select_option("#role", role)
        self.page.set_input_files("#upload", path)
        expect(self.status).to_contain_text(outcome)
        expect(self.status.locator("progress")).to_have_count(0)

    def run(self, button, outcome):
        self.page.click(f"#{button}")
        expect(self.status).to_contain_text(outcome)
        expect(self.status.locator("progress")).to_have_count(0)

    def download(self, link):
        with self.page.expect_download() as started:
            link.click()
        return started.value.path()


def test_from_upload_to_download(browser, address, files):
    visitor = Visitor(browser, address)
    page = visitor.page
    visitor.open("1 Data")
    visitor.upload("expression", files / "expression.csv", "Done: expression.")
    visitor.upload("expression", files / "bad.csv", "bad.csv, line 3, column 'b': 'many' is not")
    expect(visitor.status).not_to_contain_text("midne-app")
    visitor.upload("expression", files / "huge.csv", "over the limit of 2 MB")
    visitor.upload("drugs", files / "drug_targets.csv", "Done: drug_targets.")
    visitor.upload("signature", files / "signature.csv", "Done: signature.")
    visitor.upload("gene_sets", files / "sets.gmt", "Done: sets.")
    visitor.upload("annotations", files / "positions.csv", "Done: positions.")
    row = page.locator("#data_shelf tr", has_text="480 rows × 200 columns")
    row.get_by_text("Rename").click()
    page.fill("#new_name", NASTY)
    page.click("#confirm_rename")
    expect(row).to_contain_text(NASTY)

    visitor.open("2 Layers")
    visitor.run("infer", f"Done: {NASTY}.")
    expect(page.locator("#histograms img")).to_be_visible()
    page.fill("#filter_low", "2")
    visitor.run("filter", "no edge is left")
    visitor.open("3 Walk")
    expect(page.locator("#walk_layers")).to_contain_text(NASTY)
    visitor.run("walk", "walked from")
    archive = visitor.download(
        page.locator("#walk_shelf tr", has_text=NASTY).get_by_text("Download")
    )
    with zipfile.ZipFile(archive) as folder:
        assert NASTY in set(pd.read_csv(folder.open("scores.tsv"), sep="\t")["seed"])

    visitor.open("4 Map")
    page.select_option("#project_method", "pca")
    visitor.run("project", f"Done: PCA of {NASTY}.")
    page.select_option("#cluster_method", "hierarchical")
    page.fill("#cluster_clusters", "6")
    visitor.run("cluster", "Done: hierarchical")
    expect(page.locator("#dendrogram img")).to_be_visible()
    visitor.run("enrich", "enriched for a term")
    visitor.run("rank_signature", "1 drug would reverse the signature")
    expect(page.locator("#results")).to_contain_text("reverses")

    page.reload()  # loses nothing
    expect(page.locator("#map .annotation", has_text=f"{NASTY} pathway")).to_be_visible()
    page.fill("#search", NASTY)
    expect(page.locator("#about h2")).to_have_text(NASTY)
    page.fill("#other", FORMULA)
    expect(page.locator("#explanation")).to_contain_text(f"{NASTY} → {FORMULA}")
    expect(page.locator("#explanation")).to_contain_text(f"{NASTY} 98%, drugs 2%")
    expect(page.locator("#explanation li").first).to_contain_text(f"-[{NASTY}]- {FORMULA} (")
    page.locator("#about").get_by_text("cluster").click()
    expect(page.locator("#selected_genes")).to_contain_text(FORMULA)
    table = pd.read_csv(visitor.download(page.locator("#selected_genes_download")))
    assert {NASTY, f"'{FORMULA}", "M1G40"} <= set(table["gene"])
    visitor.run("enrich_selection", "Done: Cluster")
    expect(page.locator("#selection_terms")).to_contain_text(f"{NASTY} pathway")
    visitor.open("Clusters")
    page.fill("#pathway", "pathway")
    expect(page.locator("#cluster_list")).to_contain_text("FDR")
    assert visitor.download(page.locator("#save-map")).read_bytes().startswith(b"\x89PNG")
    expect(page.locator("b")).to_have_count(0)
    assert not visitor.faults

    stranger = Visitor(browser, address)
    stranger.open("3 Walk")
    expect(stranger.page.locator("#walk_shelf tbody tr")).to_have_count(1)
    visitor.open("3 Walk")
    own = (
        page.locator("#walk_shelf tr", has_text=NASTY).get_by_text("Download").get_attribute("href")
    )
    assert stranger.page.request.get(f"{address}/{own}").status == 404


def test_a_lasso_becomes_a_cluster_and_a_long_step_can_be_cancelled(browser, address):
    visitor = Visitor(browser, address)
    page, box = visitor.page, visitor.page.locator("#map").bounding_box()
    corners = [(0.1, 0.1), (0.55, 0.1), (0.55, 0.9), (0.1, 0.9)]
    for number, (across, down) in enumerate(corners):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=4)
        if not number:
            page.mouse.down()
    page.mouse.up()
    expect(page.locator("#selected")).to_contain_text(re.compile(r"The lasso: [1-9]\d+ genes"))
    page.click("#keep")
    visitor.open("4 Map")
    expect(page.locator("#map_shelf")).to_contain_text("Drawn by hand")
    page.fill("#embed_epochs", "1000000")
    page.click("#embed")
    expect(visitor.status.locator("progress[value]")).to_be_visible()
    visitor.status.get_by_text("Cancel").click()
    expect(visitor.status).to_contain_text("Cancelled. Nothing was changed.")
    page.locator("#map_shelf tr", has_text="Drawn by hand").get_by_text("Delete").click()
    page.click("#confirm_delete")
    expect(page.locator("#map_shelf tbody tr")).to_have_count(1)
    assert not visitor.faults


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Content-Length": "2000001"}, 413),
        ({"Transfer-Encoding": "chunked"}, 411),
        ({"Origin": "http://example.org"}, 403),
        ({"Host": "example.org"}, 403),
    ],
)
def test_the_server_itself_refuses_large_and_foreign_requests(address, headers, status):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("POST", "/session/any/upload/any", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_the_demo_makes_way_for_a_visitors_own_matrix(files, tmp_path):
    demo = Item("layer", "simulated", None, "", is_demo=True)
    workspace = Workspace(tmp_path, [demo, Item("layer", "filtered", None, "", demo.id)], {})
    workspace.worker.run = lambda work, _hear: work()
    for role, name, left in [
        ("gene_sets", "sets.gmt", ["simulated", "filtered", "sets"]),
        ("expression", "expression.csv", ["sets", "expression"]),
    ]:
        workspace._run("", partial(read_upload, role, files / name), None)
        assert [item.name for item in workspace.items.values()] == left


def test_a_ready_map_is_coloured_and_shaped_by_annotations(browser, address, tmp_path):
    nodes = pd.Index([f"n{number}" for number in range(30)], name="node")
    pd.DataFrame({"u": range(30), "v": 1, "w": range(30, 0, -1)}, nodes).to_csv(tmp_path / "m.csv")
    notes = {"level": [*range(29), "NA"], "class": [NASTY, "other", ""] * 10}
    pd.DataFrame(notes, nodes.str.upper()).to_csv(tmp_path / "notes.csv")
    visitor = Visitor(browser, address)
    page = visitor.page
    visitor.open("1 Data")
    visitor.upload("projection", tmp_path / "m.csv", "Done: m.")
    visitor.upload("annotations", tmp_path / "notes.csv", "Done: notes.")
    visitor.open("5 Explore")
    visitor.open("View")
    page.select_option("#view_y", "dim3")
    page.select_option("#view_colour", "level (notes)")
    page.select_option("#view_shape", "class (notes)")
    expect(page.locator("#map .colorbar")).to_contain_text("level")
    expect(page.locator("#map .legend")).to_contain_text(NASTY)
    page.select_option("#view_shape", "")
    page.select_option("#view_colour", "")
    page.select_option("#view_density", "selection")
    expect(page.locator("#map .legend, #map .colorbar")).to_have_count(0)
    expect(page.locator("#map .point")).to_have_count(30)
    assert not visitor.faults
