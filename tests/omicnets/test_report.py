import pandas as pd
from playwright.sync_api import expect

from omicnets import Network
from omicnets.report.page import Section, edge_table, explorer, render_page

NASTY = "</script><b>x"


def test_the_slider_and_the_search_boxes_work_offline(browser, tmp_path):
    edges = {"source": ["A", NASTY, "A"], "target": ["B", "C", "C"], "score": [1.0, 0.6, 0.2]}
    network = Network.load(pd.DataFrame(edges).assign(error=0.0))
    table, long = edge_table(network.edges), pd.DataFrame({"Name": [f"row {n}" for n in range(20)]})
    sections = [
        Section("Edges", "", None, table, explorer(network, table, 0.5)),
        Section("Rows", "", None, long),
    ]
    text = render_page(title="", summary="", highlights={}, sections=sections, notes=[], details={})
    (tmp_path / "report.html").write_text(text, encoding="utf-8")
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    rows, verdict = page.locator(".explorer tbody tr"), page.locator(".verdict")

    expect(verdict).to_have_text("2 edges; expected false: 20%")
    expect(rows.last).to_contain_text(NASTY)
    page.get_by_role("slider").fill("0.2")
    expect(verdict).to_have_text("3 edges; expected false: 40%")
    page.get_by_role("slider").fill("0.9")
    expect(rows).to_have_count(1)
    page.get_by_label("Find a regulator").fill("a")
    expect(rows).to_have_class(["", "under"])
    page.get_by_label("Search this table").fill("row 17")
    expect(page.locator(".filter + div tbody tr:visible")).to_have_text(["row 17"])
    expect(page.locator("b")).to_have_count(0)
