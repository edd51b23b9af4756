"""What the browser tests share."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

HOSTILE_NAME = "<img src=x onerror=alert(1)>"
NO_ICE = {"is_slippery": False}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def params(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def settle(page):
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)


def expect_step(page, step):
    expect(page.locator(".screen canvas")).to_have_attribute("data-step", str(step))


def canvas_pixels(canvas):
    """The red of every pixel."""
    return canvas.evaluate(
        "c => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data.filter((_, i) => i % 4 == 0)]"
    )
