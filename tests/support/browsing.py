"""Using the page of `hasy-lake browse` as a person does, with a mouse on a wide page or a finger on a phone's."""

import pytest
from playwright.sync_api import expect

WIDE, NARROW = 1280, 390
wide_only = pytest.mark.parametrize("page", [WIDE], indirect=True)


def is_narrow(page):
    return page.viewport_size["width"] == NARROW


def press(page, element):
    (element.tap if is_narrow(page) else element.click)()


def button(page, name, within="body"):
    press(page, page.locator(within).get_by_role("button", name=name, exact=True))


def tile(page, id):
    return page.locator(f'.tile[data-id="{id}"]')


def choose(page, facet, value):
    if is_narrow(page):
        button(page, "Filter")
    press(page, page.locator(f'[data-facet="{facet}"] [data-value="{value}"]'))
    if is_narrow(page):
        button(page, "Close the filter")


def expect_rows(page, ids):
    """The gallery counts these rows and shows them. They must be few enough to be in sight."""
    expect(page.locator(".count strong")).to_have_text(str(len(ids)))
    for id in ids:
        expect(tile(page, id)).to_be_attached()
    expect(page.locator(".tile")).to_have_count(len(ids))
