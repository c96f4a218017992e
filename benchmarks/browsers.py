"""The machine's own browsers, driven by Playwright for the tests and the benchmarks. None is downloaded."""

import shutil

from playwright.sync_api import Browser, Playwright

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}

# Chromium would otherwise start processes for a graphics card, an address bar and the next tab.
UNUSED = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,SpareRendererForSitePerProcess"
LEAN = ["--disable-gpu", f"--disable-features={UNUSED}"]
# Playwright cannot ask a stock Firefox for reduced motion, which keeps replays from starting by themselves.
PREFERENCES: dict[str, str | float | bool] = {
    "ui.prefersReducedMotion": 1,
    "dom.ipc.processPrelaunch.enabled": False,
}


def find_browser(name: str) -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


def launch(playwright: Playwright, name: str, path: str) -> Browser:
    if name == "chromium":
        return playwright.chromium.launch(executable_path=path, args=LEAN)
    # This channel speaks WebDriver BiDi. The default one needs Playwright's patched Firefox.
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=PREFERENCES
    )
